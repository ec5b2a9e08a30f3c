/**
 * What a feature can add. Whatever takes a kind of part names it here, by `declare module`: the server its routes, the
 * node its chores. So nothing has to import a feature to use it. docs/internals/architecture.md lists the parts.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- filled in by those that take the parts
export interface FeatureParts {}

/**
 * What a feature's `index.ts` declares. A part is a module that exports it under the part's name, as in
 * `routes: () => import("./routes")`, so that a process loads only the parts that it uses.
 */
export type Feature = { [Part in keyof FeatureParts]?: () => Promise<Pick<FeatureParts, Part>> };

/** One kind of part, from each feature that has it, in the order of the list. */
export function loadParts<Part extends keyof FeatureParts>(
  features: readonly Feature[],
  part: Part,
): Promise<FeatureParts[Part][]> {
  const loaders = features.flatMap((feature) => feature[part] ?? []) as (() => Promise<FeatureParts>)[];
  return Promise.all(loaders.map(async (load) => (await load())[part]));
}
