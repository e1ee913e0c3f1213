// Builds the explorer into dist/web, with all that it needs.
import { build } from "vite";

export async function buildPage() {
  // Tests build with NODE_ENV=test, which would choose React's development build.
  process.env.NODE_ENV = "production";
  await build({
    configFile: false,
    root: "src/web",
    // Relative addresses work under any prefix that a proxy adds.
    base: "./",
    logLevel: "warn",
    build: {
      outDir: "../../dist/web",
      emptyOutDir: true,
      // The content security policy allows no inline script, and no data: URL.
      assetsInlineLimit: 0,
      modulePreload: { polyfill: false },
      license: { fileName: "licenses.md" },
      rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
    },
  });
}
