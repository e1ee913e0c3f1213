export interface SqlSource {
  readonly kind: "sql";
  /** Files, and folders that are searched for .sql, .ddl and .hql files. */
  readonly paths: readonly string[];
  readonly dialect?: string;
  /** Values for `${name}` and `{{ name }}`. */
  readonly variables?: Readonly<Record<string, string>>;
  /** Tells these files from others of the same names. The default is their git remote, else their location. */
  readonly name?: string;
}
