/** OpenAI-compatible endpoints. */

export const OPENAI_URL = "https://api.openai.com/v1";

export interface Preset {
  name: string;
  baseUrl: string;
  /** A hosted service has a fixed address and needs a key. A local server is the reverse. */
  hosted: boolean;
}

export const PRESETS: Preset[] = [
  { name: "OpenAI", baseUrl: OPENAI_URL, hosted: true },
  { name: "DeepSeek", baseUrl: "https://api.deepseek.com/v1", hosted: true },
  { name: "Ollama", baseUrl: "http://localhost:11434/v1", hosted: false },
  { name: "llama.cpp", baseUrl: "http://localhost:8080/v1", hosted: false },
];

const LISTING_MILLISECONDS = 10_000;

/** The scheme, host and port of an HTTP address, and nothing for any other text. */
export function originOf(url: string): string | undefined {
  if (!URL.canParse(url)) return undefined;
  const { protocol, origin } = new URL(url);
  return protocol === "http:" || protocol === "https:" ? origin : undefined;
}

export function addressProblem(url: string): string | undefined {
  if (!originOf(url)) return "Give an address that starts with http:// or https://.";
  const { username, password } = new URL(url);
  return username || password ? "Leave the key out of the address. It comes next." : undefined;
}

export async function listModels(baseUrl: string, key: string | undefined): Promise<string[]> {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/models`;
  const response = await fetch(url, {
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    redirect: "error",
    signal: AbortSignal.timeout(LISTING_MILLISECONDS),
  });
  if (!response.ok) throw new Error(`it answered with status ${response.status}`);
  const { data } = (await response.json().catch(() => ({}))) as { data?: { id?: unknown }[] };
  const names = Array.isArray(data) ? data.map(({ id }) => id) : [];
  return names.filter((name) => typeof name === "string").sort();
}
