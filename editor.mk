# The VS Code extension. The Makefile includes this file, and defines BIN and the target `setup`.

VSIX := dist/remind.vsix
NODE_PACKAGES := client/node_modules/.package-lock.json

.PHONY: vsix lint-client test-editor screenshots

$(NODE_PACKAGES): client/package.json
	cd client && npm install
	touch $@

vsix: setup $(NODE_PACKAGES)
	$(BIN)/python scripts/build_vsix.py $(VSIX) $(if $(PUBLIC_URL),--public-url $(PUBLIC_URL))

lint-client: $(NODE_PACKAGES)
	cd client && npm run lint

# A browser can lose a click or a key on a loaded machine, so a failed test is tried again.
test-editor: vsix
	REMIND_VSIX=$(VSIX) $(BIN)/python -m pytest tests/editor --reruns 2 -rR

screenshots: vsix
	REMIND_VSIX=$(VSIX) $(BIN)/python -m pytest tests/editor/screenshots.py
