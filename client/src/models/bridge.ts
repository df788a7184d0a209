/** Answers the server's `remind/chat` and `remind/chatModel` with a model that VS Code has. */

import {
  type CancellationToken,
  type LanguageModelChat,
  LanguageModelChatMessage,
  LanguageModelError,
  LanguageModelTextPart,
  lm,
} from "vscode";
import { type LanguageClient, LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

import { messageOf } from "../messages";
import type { ChatRequest } from "../protocol";

const JUSTIFICATION = "ReMind asks the model to trace the Python code that you choose.";

/** Ids are unique only within a vendor. */
export function nameOf(model: LanguageModelChat): string {
  return `${model.vendor}/${model.id}`;
}

export function serveModels(client: LanguageClient): void {
  client.onRequest("remind/chat", (request: ChatRequest, cancellation: CancellationToken) =>
    chat(request, cancellation, (text, thinking) =>
      client.sendNotification("remind/chatProgress", { token: request.token, text, thinking }),
    ),
  );
  client.onRequest("remind/chatModel", async ({ model }: { model: string }) => ({
    maxInputTokens: (await find(model)).maxInputTokens,
  }));
}

async function find(name: string): Promise<LanguageModelChat> {
  const [vendor] = name.split("/");
  const models = await lm.selectChatModels({ vendor });
  const model = models.find((candidate) => nameOf(candidate) === name);
  if (!model) throw failure(`VS Code has no model named ${name}.`, true);
  return model;
}

async function chat(
  request: ChatRequest,
  cancellation: CancellationToken,
  relay: (text: string, thinking: boolean) => Promise<void>,
): Promise<{ text: string }> {
  const model = await find(request.model);
  // VS Code has no system role.
  const messages = request.messages.map(({ role, content }) =>
    role === "assistant"
      ? LanguageModelChatMessage.Assistant(content)
      : LanguageModelChatMessage.User(content),
  );
  try {
    const options = { justification: JUSTIFICATION };
    const response = await model.sendRequest(messages, options, cancellation);
    let text = "";
    for await (const part of response.stream) {
      if (cancellation.isCancellationRequested) throw new Error("The request was cancelled.");
      if (part instanceof LanguageModelTextPart) {
        text += part.value;
        await relay(part.value, false);
      } else {
        // The stable API has no class for thinking, which comes as another part with a `value`.
        const { value } = part as { value?: unknown };
        await relay(typeof value === "string" ? value : "", true);
      }
    }
    return { text };
  } catch (error) {
    throw failure(`${model.name} did not answer: ${messageOf(error)}`, isPermanent(error));
  }
}

/** Consent that was refused or a quota that is used up will not mend itself. */
function isPermanent(error: unknown): boolean {
  if (error instanceof Error && error.name === "ChatQuotaExceeded") return true;
  return error instanceof LanguageModelError && Boolean(error.code) && error.code !== "Unknown";
}

function failure(message: string, unavailable: boolean): Error {
  const data = { transient: !unavailable, unavailable };
  return new ResponseError(LSPErrorCodes.RequestFailed, message, data);
}
