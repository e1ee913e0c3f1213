export interface GlueSource {
  readonly kind: "glue";
}
