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

const REQUEST_MILLISECONDS = 10_000;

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

/** The endpoint does not accept the key, or wants one. */
export class KeyRefused extends Error {}

export async function listModels(baseUrl: string, key: string | undefined): Promise<string[]> {
  const response = await request(baseUrl, "models", key);
  const { data } = (await response.json().catch(() => ({}))) as { data?: { id?: unknown }[] };
  const names = Array.isArray(data) ? data.map(({ id }) => id) : [];
  return names.filter((name) => typeof name === "string").sort();
}

/** Asks the model for one token, since some endpoints list their models to anyone. */
export async function tryKey(baseUrl: string, key: string, model: string): Promise<void> {
  const messages = [{ role: "user", content: "Reply with the one word OK." }];
  const body = { model, messages, max_tokens: 1 };
  await (await request(baseUrl, "chat/completions", key, body)).body?.cancel();
}

async function request(
  baseUrl: string,
  resource: string,
  key: string | undefined,
  body?: object,
): Promise<Response> {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/${resource}`;
  const response = await fetch(url, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    redirect: "error",
    signal: AbortSignal.timeout(REQUEST_MILLISECONDS),
  });
  if (response.ok) return response;
  const Failure = isAboutTheKey(response.status, await response.text()) ? KeyRefused : Error;
  throw new Failure(`it answered with status ${response.status}`);
}

/** Gemini refuses a key with 400. A good key of OpenAI's may lack the scope to list models. */
function isAboutTheKey(status: number, complaint: string): boolean {
  if (status === 400) return /api[ _-]?key/i.test(complaint);
  return (status === 401 || status === 403) && !/missing scope/i.test(complaint);
}
