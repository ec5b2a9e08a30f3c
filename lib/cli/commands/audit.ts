import type { Page } from "../../model/api/common";
import type { AuditEntry } from "../../server/audit/model";
import { withApi, type PageFlags } from "../local-api";
import { printPage } from "../print";

export function list(
  flags: PageFlags & Partial<Record<"actor" | "action" | "target", string>>,
): Promise<void> {
  const { actor, action, target, limit, cursor } = flags;
  return withApi(flags, async (api) => {
    printPage(
      flags,
      await api.call<Page<AuditEntry>>("GET /audit", { query: { actor, action, target, limit, cursor } }),
      ["AT", "WHO", "ACTION", "TARGET", "DETAIL"],
      ({ id: _id, at, actor: who, action: what, target: on, detail, ...change }) => {
        const known = Object.entries({ ...change, ...detail }).filter(([, value]) => value !== null);
        return [
          at,
          who,
          what,
          on ?? "-",
          known.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(" "),
        ];
      },
    );
  });
}
