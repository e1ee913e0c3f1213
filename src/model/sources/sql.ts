export interface SqlSource {
  readonly kind: "sql";
  readonly paths: readonly string[];
}
