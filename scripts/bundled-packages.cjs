// Copied to dist/bundle/. Loads packages.cjs, from the bytecode that the build left if this is the Node that built it.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");

const filename = path.join(__dirname, "packages.cjs");
const bytecode = path.join(__dirname, `packages-${process.platform}-${process.arch}-${process.versions.v8}.bin`);
const script = new Script(`(function (exports, require, module) {${readFileSync(filename, "utf8")}\n})`, {
  filename,
  cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
});
script.runInThisContext()(exports, require, module);

if (require.main === module) writeFileSync(bytecode, script.createCachedData());
