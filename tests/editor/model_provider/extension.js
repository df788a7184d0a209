const vscode = require("vscode");

const MODEL = {
  id: "scripted",
  name: "Scripted test model",
  family: "scripted",
  version: "1",
  maxInputTokens: 100000,
  maxOutputTokens: 10000,
  capabilities: {},
};

async function respond(_model, messages, _options, progress) {
  const url = vscode.workspace.getConfiguration("testModel").get("url");
  const body = {
    model: "through-vscode",
    messages: messages.map(({ role, content }) => ({
      role: role === vscode.LanguageModelChatMessageRole.Assistant ? "assistant" : "user",
      content: content.map((part) => part.value).join(""),
    })),
  };
  // VS Code has no system role, so the instructions came as a first message of the user's.
  if (body.messages[1]?.role === "user") body.messages[0].role = "system";
  const response = await fetch(`${url}/chat/completions`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const [choice] = (await response.json()).choices;
  const text = choice.message.content;
  // In two parts, as a real model streams.
  progress.report(new vscode.LanguageModelTextPart(text.slice(0, 10)));
  progress.report(new vscode.LanguageModelTextPart(text.slice(10)));
  if (choice.finish_reason === "length") throw new Error("Response too long."); // As Copilot does.
}

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider("tests", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideLanguageModelChatResponse: respond,
    provideTokenCount: async () => 1,
  });
};
