/** The reports of benchmarks, and the folders that hold them. */

import { readFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { commands, env, ThemeIcon, Uri, ViewColumn, window } from "vscode";

import { notify, withoutIcons } from "../messages";
import type { Server } from "../server/server";

const SHOW_PAGE = "remind.ui.showReport";

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/** A report follows the system's colours. VS Code marks a panel's body with its own theme. */
const THEME = `
body {
  color-scheme: light;
  --page: var(--vscode-editor-background);
  --text: var(--vscode-editor-foreground);
  --dim: var(--vscode-descriptionForeground);
  --link: var(--vscode-textLink-foreground);
  --rule: var(--vscode-panel-border);
  --shade: var(--vscode-textCodeBlock-background);
}
code { color: inherit; background: none; padding: 0; }
body.vscode-dark, body.vscode-high-contrast:not(.vscode-high-contrast-light) {
  color-scheme: dark;
  figure img { filter: invert(0.88) hue-rotate(180deg); }
}`;

/** A link to another page of the report. Text from code or a model has its quotes escaped. */
const PAGE_LINK = /(<a\b[^<>]*?\shref=")([^":#]+\.html)(?:#([\w-]*))?"/g;

const FILES = { iconPath: new ThemeIcon("folder-opened"), tooltip: "Show files" };

export async function pickReport(server: Server): Promise<void> {
  const found = await server.ask("remind.listStudies", {});
  if (!found) return;
  if (found.studies.length === 0) {
    const run = () => commands.executeCommand("remind.ui.runBenchmark");
    notify("information", "No benchmark has a report yet.", { "Run benchmark": run });
    return;
  }
  const items = found.studies.map(({ report, title, detail, written }) => ({
    label: withoutIcons(title),
    description: new Date(written).toLocaleString(env.language),
    detail: withoutIcons(detail),
    buttons: [FILES],
    report,
  }));
  const picker = window.createQuickPick<(typeof items)[number]>();
  Object.assign(picker, { title: "Open benchmark report", items, matchOnDetail: true });
  const open = await new Promise<(() => Promise<void>) | undefined>((resolve) => {
    picker.onDidAccept(() => {
      const [item] = picker.selectedItems;
      resolve(item && (() => showReport(item.report)));
    });
    picker.onDidTriggerItemButton(({ item }) => resolve(() => showFiles(item.report)));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
  await open?.();
}

/**
 * In a panel, since a browser cannot open a file on a remote machine.
 *
 * A panel with no script cannot be scrolled to a section, so it shows that section alone.
 */
export async function showReport(path: string, section = ""): Promise<void> {
  const html = await readFile(path, "utf8");
  const title = basename(path) === "report.html" ? "ReMind report" : "ReMind transcripts";
  const alone = /^[\w-]+$/.test(section)
    ? `.contents, section:not(#${section}) { display: none; }`
    : "";
  const panel = window.createWebviewPanel("remind.report", title, ViewColumn.Active, {
    enableFindWidget: true,
    enableCommandUris: [SHOW_PAGE],
  });
  // A panel cannot go to another file by itself, so such a link opens a further panel.
  const asCommand = (_: string, start: string, target: string, part = "") => {
    const page = Uri.parse(new URL(target, pathToFileURL(path)).href).fsPath;
    return `${start}command:${SHOW_PAGE}?${encodeURIComponent(JSON.stringify([{ page, part }]))}"`;
  };
  panel.webview.html = html
    .replace(/<head>/i, `$&<meta http-equiv="Content-Security-Policy" content="${POLICY}">`)
    .replace(/<\/head>/i, `<style>${THEME}${alone}</style>$&`)
    .replace(PAGE_LINK, asCommand);
}

/** A remote window has no file manager, so VS Code's own dialog lists the folder there. */
export async function showFiles(report: string): Promise<void> {
  if (!env.remoteName) {
    await commands.executeCommand("revealFileInOS", Uri.file(report));
    return;
  }
  const folder = dirname(report);
  const files = await window.showOpenDialog({
    title: "The benchmark's files",
    defaultUri: Uri.file(`${folder}/`),
  });
  if (files?.[0]) await commands.executeCommand("vscode.open", files[0]);
}
