export interface DatabricksSource {
  readonly kind: "databricks";
  readonly paths: readonly string[];
}
