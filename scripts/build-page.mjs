// Builds the explorer into dist/web, with all that it needs.
import { resolve } from "node:path";
import { build, normalizePath } from "vite";

const RUNTIME = normalizePath(resolve("src/web/parts/jsx-runtime.ts"));

const ownRuntime = {
  name: "own-jsx-runtime",
  enforce: "pre",
  resolveId: (id, importer) => (id === "react/jsx-runtime" && importer !== RUNTIME ? RUNTIME : null),
};

export async function buildPage() {
  // Tests build with NODE_ENV=test, which would choose React's development build.
  process.env.NODE_ENV = "production";
  await build({
    configFile: false,
    root: "src/web",
    // Relative addresses work under any prefix that a proxy adds.
    base: "./",
    logLevel: "warn",
    plugins: [ownRuntime],
    build: {
      outDir: "../../dist/web",
      emptyOutDir: true,
      // The content security policy allows no inline script, and no data: URL.
      assetsInlineLimit: 0,
      // It is one file, so that an open page needs no more code from a server that is away or was upgraded.
      chunkSizeWarningLimit: 1000,
      modulePreload: { polyfill: false },
      license: { fileName: "licenses.md" },
      rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
    },
  });
}
