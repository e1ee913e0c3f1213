/** What people have said about names and SQL. The registry keeps it, so that a rebuild needs no configuration file. */
export interface LineageSettings {
  /** Names, each for a table's location or another of its names. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** Location prefixes as jobs write them, each for the prefix that is crawled: `dbfs:/mnt/lake` for `s3://lake`. */
  readonly mounts?: Readonly<Record<string, string>>;
  /** The catalog of the tables under each location. A name in another catalog does not resolve to them. */
  readonly catalogs?: Readonly<Record<string, string>>;
  /** For SQL whose stamp and engine name none. */
  readonly dialect?: string;
}

/** It reads all of Spark's SQL, and more. */
export const DEFAULT_DIALECT = "databricks";
