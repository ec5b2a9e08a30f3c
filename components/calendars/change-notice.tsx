import type { ChangeReceipt } from "@/lib/features/calendars/model/change";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Notice } from "../ui";

/** What a change would do to the subscriptions, from its dry run. */
export function ChangeNotice({ preview }: { preview: UseQueryResult<ChangeReceipt> }): ReactNode {
  const { data, error } = preview;
  return (
    <div aria-live="polite" className="min-h-9">
      {error ? (
        <Notice tone="bad">{error.message}</Notice>
      ) : (
        data && <Notice tone={data.touched > 0 ? "warn" : "neutral"}>{data.message}</Notice>
      )}
    </div>
  );
}
