/** Text that opens as a read-only document, and is forgotten when that closes. */

import { Disposable, Uri, workspace } from "vscode";

const SCHEME = "remind-preview";

export class ReadOnlyTexts implements Disposable {
  private readonly texts = new Map<string, string>();
  private count = 0;

  private readonly registrations = Disposable.from(
    workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
    }),
    workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
  );

  add(title: string, text: string): Uri {
    const uri = Uri.from({ scheme: SCHEME, path: `/${++this.count}/${title}.txt` });
    this.texts.set(uri.toString(), text);
    return uri;
  }

  dispose(): void {
    this.registrations.dispose();
  }
}
