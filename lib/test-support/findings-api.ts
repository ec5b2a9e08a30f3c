import type { Finding, FindingKind, RemedyResult } from "../features/findings/model/api";
import type { ApiClient } from "./api-client";
import { until } from "./until";

export interface FindingsApi {
  open(): Promise<Finding[]>;
  /** Waits for an open finding of this kind whose summary matches. */
  raised(kind: FindingKind, summary?: RegExp): Promise<Finding>;
  apply(finding: Finding, remedy: string): Promise<RemedyResult>;
  closed(finding: Finding): Promise<Finding>;
}

export function findingsApi(api: ApiClient): FindingsApi {
  const open = async (): Promise<Finding[]> => (await api.get("/findings")).items;
  return {
    open,
    raised: (kind, summary = /./) =>
      until(
        `${kind} says ${summary}`,
        async () => {
          const all = await open();
          const found = all.find((each) => each.kind === kind && summary.test(each.summary));
          if (found) return found;
          throw new Error(`Open: ${JSON.stringify(all.map((each) => each.summary))}`);
        },
        60_000,
      ),
    apply: ({ id }, remedy) => api.post(`/findings/${id}/remedies/${remedy}`, {}),
    closed: ({ id }) =>
      until(
        `finding ${id} has closed`,
        async () => {
          const finding: Finding = await api.get(`/findings/${id}`);
          if (finding.closedAt) return finding;
          throw new Error(finding.summary);
        },
        60_000,
      ),
  };
}
