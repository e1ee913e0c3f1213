import { type Command, InvalidArgumentError, Option } from "commander";
import { secondsIn } from "../../model/duration.js";
import { repeatable } from "../command.js";
import { defineImport, type ImportFlags, runImport } from "../import-command.js";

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

const TIMEOUT = ["--timeout <time>", "how long one request may take (default: 30s)", seconds] as const;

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
    "names, locations, owners and views from Unity Catalog, with the token in $DELTA_LINEAGE_UNITY_TOKEN or $DATABRICKS_TOKEN",
    "import catalog unity --url https://acme.cloud.databricks.com --catalog main",
    "import catalog unity --url http://localhost:8080 --schema unity.default",
  )
    .requiredOption("--url <url>", "the Databricks workspace, or the open-source server")
    .option("--catalog <name>", "only this catalog; * stands for any text (repeatable)", repeatable)
    .option("--schema <name>", "only this schema, or catalog.schema; likewise", repeatable)
    .option(...TIMEOUT)
    .action((flags: UnityFlags) => {
      const { url, catalog: catalogs, schema: schemas, timeout } = flags;
      return runImport(flags, { kind: "unity", url, catalogs, schemas, timeout });
    });

  defineImport(
    imports,
    "history",
    "saved DESCRIBE HISTORY output, for versions that expired before the first crawl",
    "import history clean_orders history.json",
    "import history clean_orders history.csv --time-zone America/New_York",
  )
    .argument("<table>", "a crawled table's name, location or table id")
    .argument("<file>", "CSV, JSON, Parquet or the text of show(); - is standard input")
    .option("--time-zone <zone>", "the zone of times that state none (default: UTC)")
    .addOption(new Option("--date-order <order>", "how to read 01/02/2024").choices(["dmy", "mdy"]))
    .action((table: string, path: string, flags: ImportFlags & { timeZone?: string; dateOrder?: "dmy" | "mdy" }) =>
      runImport(flags, { kind: "history", table, path, timeZone: flags.timeZone, dateOrder: flags.dateOrder }),
    );
}

function seconds(text: string): number {
  const value = secondsIn(text);
  if (value === null) throw new InvalidArgumentError("Give a length of time, such as 30s.");
  return value;
}
