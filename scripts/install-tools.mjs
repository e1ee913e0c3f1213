// Installs what the integration tests need into .tools/: MinIO, a Python with deltalake, and an old DuckDB client.
import { ensure, ensureVenv, output, run } from "./installer.mjs";

const MINIO = "minio-server=2025.01.20.14.49.07";

function findConda() {
  const conda = ["micromamba", "mamba", "conda"].find((name) => output(name, ["--version"]) !== undefined);
  if (conda) return conda;
  throw new Error("MinIO comes from conda-forge. Put micromamba, mamba or conda on PATH and run this again.");
}

ensure({
  name: "minio",
  program: "bin/minio",
  spec: MINIO,
  install(folder) {
    run(findConda(), ["create", "--yes", "--quiet", "-p", folder, "--override-channels", "-c", "conda-forge", MINIO]);
  },
});
ensureVenv("venv", "requirements.txt");
ensureVenv("duckdb-1.1", "requirements-duckdb-1.1.txt");
