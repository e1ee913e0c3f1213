export interface UnitySource {
  readonly kind: "unity";
  readonly url: string;
}
