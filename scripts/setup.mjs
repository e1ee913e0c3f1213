// Makes a clone ready to run: installs when the lockfile is newer than node_modules, and builds.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json") - 2000;

// `npm ci` builds too, through the prepare script.
const command = installed ? "npm run --silent build" : "npm ci --include=dev";
process.exit(spawnSync(command, { shell: true, stdio: "inherit" }).status ?? 1);
