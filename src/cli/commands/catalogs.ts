import type { Command } from "commander";
import { defineImport, type ImportFlags, runImport } from "../import-command.js";
import { positiveSeconds, repeatable } from "../values.js";

interface GlueFlags extends ImportFlags {
  readonly region?: string;
  readonly profile?: string;
  readonly endpoint?: string;
  readonly catalogId?: string;
  readonly catalogName?: string;
  readonly database?: string[];
  readonly timeout?: number;
}

interface UnityFlags extends ImportFlags {
  readonly url: string;
  readonly catalog?: string[];
  readonly schema?: string[];
  readonly timeout?: number;
}

const TIMEOUT = ["--timeout <duration>", "how long one request may take (default: 30s)", positiveSeconds] as const;

export function addCatalogCommands(imports: Command): void {
  const catalog = imports
    .command("catalog")
    .description("names, locations, owners and views from Glue or Unity Catalog");

  defineImport(
    catalog,
    "glue",
    "names, locations, owners and views from the AWS Glue Data Catalog",
    "import catalog glue --region eu-west-1",
    "import catalog glue --profile prod --database 'sales_*' --dry-run",
  )
    .option("--region <name>", "the catalog's region (default: $AWS_REGION, else the profile's)")
    .option("--profile <name>", "a profile in the shared AWS configuration")
    .option("--endpoint <url>", "a server other than AWS's own")
    .option("--catalog-id <id>", "another account's catalog")
    .option("--catalog-name <name>", "name its tables NAME.database.table (default: database.table)")
    .option("--database <name>", "only this database; * stands for any text (repeatable)", repeatable)
    .option(...TIMEOUT)
    .action((flags: GlueFlags) => {
      const { region, profile, endpoint, catalogId, catalogName, database: databases, timeout } = flags;
      return runImport(flags, { kind: "glue", region, profile, endpoint, catalogId, catalogName, databases, timeout });
    });

  defineImport(
    catalog,
    "unity",
    "names, locations, owners and views from Unity Catalog",
    "import catalog unity --url https://acme.cloud.databricks.com --catalog main",
    "import catalog unity --url http://localhost:8080 --schema unity.default",
  )
    .requiredOption(
      "--url <url>",
      "the Databricks workspace, or the open-source server, with $DELTA_LINEAGE_UNITY_TOKEN or $DATABRICKS_TOKEN as the token",
    )
    .option("--catalog <name>", "only this catalog; * stands for any text (repeatable)", repeatable)
    .option("--schema <name>", "only this schema, or catalog.schema; * stands for any text (repeatable)", repeatable)
    .option(...TIMEOUT)
    .action((flags: UnityFlags) => {
      const { url, catalog: catalogs, schema: schemas, timeout } = flags;
      return runImport(flags, { kind: "unity", url, catalogs, schemas, timeout });
    });
}
