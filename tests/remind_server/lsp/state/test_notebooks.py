import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editor import change

pytestmark = pytest.mark.asyncio(loop_scope="module")

CODE = types.NotebookCellKind.Code
CELLS = [
    "%matplotlib inline\n!pip install numpy\nRATE = 3",
    "Some *prose* that is not Python.",
    "%%time\ndef f(x):\n    y = x * RATE\n    return y",
    "RATE = 100",
]


class Notebook:
    def __init__(self, ide, texts=CELLS):
        self.ide, self.uri = ide, ide.uri("book.ipynb")
        self.cells = [self.cell_uri(number) for number in range(len(texts))]
        items = [
            types.TextDocumentItem(uri, "markdown" if "prose" in text else "python", 0, text)
            for uri, text in zip(self.cells, texts, strict=True)
        ]
        cells = [types.NotebookCell(CODE, uri) for uri in self.cells]
        notebook = types.NotebookDocument(self.uri, "jupyter-notebook", 0, cells)
        ide.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))

    def cell_uri(self, number):
        return f"{self.uri.replace('file://', 'vscode-notebook-cell:')}#W{number}sZmlsZQ%3D%3D"

    def change(self, **cells):
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**cells))
        named = types.VersionedNotebookDocumentIdentifier(version=1, uri=self.uri)
        params = types.DidChangeNotebookDocumentParams(named, event)
        self.ide.client.notebook_document_did_change(params)

    def edit(self, cell, *edit):
        named = types.VersionedTextDocumentIdentifier(version=1, uri=self.cells[cell])
        self.change(text_content=[types.NotebookDocumentCellContentChanges(named, [change(*edit)])])

    def insert(self, index, text):
        uri = self.cell_uri(99)
        array = types.NotebookCellArrayChange(index, 0, [types.NotebookCell(CODE, uri)])
        opened = [types.TextDocumentItem(uri, "python", 0, text)]
        self.change(structure=types.NotebookDocumentCellChangeStructure(array, did_open=opened))


async def test_a_cell_has_lenses_and_earlier_cells_as_context(ide):
    assert ide.capabilities.notebook_document_sync
    book = Notebook(ide)
    cell = book.cells[2]
    assert await ide.lens_lines(cell) == [1]
    assert (await ide.predict(cell, "f(2)"))["output"] == "6"
    assert await ide.lens_lines(cell, "f(2) → 6") == [1]
    assert [(h.position.line, h.label) for h in await ide.hints(cell)] == [(2, "y = 6")]
    assert "line 3: `6`" in await ide.hover(cell, 2, 4)


async def test_a_result_follows_edits_of_other_cells(ide):
    book = Notebook(ide)
    cell = book.cells[2]
    await ide.predict(cell, "f(2)")
    book.edit(0, (0, 0), "import os\nhalf = (\n")
    book.edit(3, (0, 7), "5")
    book.insert(0, "other = 1")
    assert await ide.lens_lines(cell, "f(2) → 6") == [1]
    book.edit(0, (4, 8), "0")
    assert await ide.lens_lines(cell, "f(2)") == []


async def test_a_new_cell_that_changes_the_context_clears_the_result(ide):
    book = Notebook(ide)
    await ide.predict(book.cells[2], "f(2)")
    book.insert(2, "RATE = 4")
    assert await ide.lens_lines(book.cells[2], "f(2)") == []
    assert (await ide.predict(book.cells[2], "f(2)"))["output"] == "8"


async def test_a_diagnostic_has_its_cells_own_line(ide):
    book = Notebook(ide, ["%load_ext x\n\nimport time", "def f():\n    return time.time()"])
    await ide.predict(book.cells[1], "f()")
    [diagnostic] = await ide.diagnostics(book.cells[1])
    assert diagnostic.range.start.line == 1
    assert "ine 5" not in diagnostic.message


async def test_closing_a_notebook_closes_its_cells(ide):
    book = Notebook(ide)
    await ide.predict(book.cells[2], "f(2)")
    params = types.DidCloseNotebookDocumentParams(types.NotebookDocumentIdentifier(book.uri), [])
    ide.client.notebook_document_did_close(params)
    assert await ide.command("remind.clear") == {"cleared": 0}
    with pytest.raises(JsonRpcException, match="is not open"):
        await ide.predict(book.cells[2], "f(2)")
