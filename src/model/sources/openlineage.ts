export interface OpenLineageSource {
  readonly kind: "openlineage";
  readonly paths: readonly string[];
}
