"use client";

import { tellHandOver, type HandOver } from "@/lib/features/subscriptions/model/hand-over";
import { formatCount, plural } from "@/lib/model/text/words";
import { useState, type ReactNode } from "react";
import { api, type BodyAt } from "../api/client";
import { useLive } from "../api/use-live";
import { usePreview } from "../plans/use-preview";
import { ConfirmDialog, Field, Notice, Select } from "../ui";

/** No analyst's name starts with a colon. */
const NOBODY = ":nobody";

type Request = BodyAt<"POST", "/subscriptions/hand-over">;

function Effects({ to, handed, from, skips }: HandOver): ReactNode {
  return (
    <Notice>
      {handed === 0
        ? "No subscription would change hands."
        : to === null
          ? `Only operators will be able to change ${plural(handed, "subscription")}.`
          : `${to} will be able to change ${plural(handed, "subscription")}, and to read and rerun deliveries, past ones too.`}
      <ul>
        {from.map(
          ({ analyst, count }) =>
            analyst && <li key={analyst}>{`${formatCount(count)} taken from ${analyst}`}</li>,
        )}
        {skips.map(({ reason, count }) => (
          <li key={reason}>{`${formatCount(count)} skipped: ${reason}`}</li>
        ))}
      </ul>
    </Notice>
  );
}

/** `what` says which subscriptions the filter finds: a name, or "all subscriptions". */
export function HandOverDialog({ what, filter }: { what: string; filter: Request["filter"] }): ReactNode {
  const analysts = useLive("/analysts", { query: { limit: 1000 } }).data?.items.filter(
    ({ active }) => active,
  );
  const [choice, setChoice] = useState("");
  const request = { to: choice === NOBODY ? null : choice, filter };
  const post = (more: Partial<Request>): Promise<HandOver> =>
    api.post("/subscriptions/hand-over", { body: { ...request, ...more } });
  const { data, error } = usePreview(["hand-over", request], () => post({ dryRun: true }), {
    enabled: choice !== "",
  });

  return (
    <ConfirmDialog
      title={`Hand over ${what}`}
      confirmLabel={data ? `Hand over ${plural(data.handed, "subscription")}` : "Hand over"}
      needs="operator"
      disabled={!data?.handed || error !== null}
      onConfirm={() => post({ plan: data?.plan })}
      success={(result) => tellHandOver(result)}
    >
      <Field
        label="To"
        name="to"
        hint={
          analysts?.length === 0
            ? "Nobody has the role analyst yet. An admin gives it in Settings."
            : undefined
        }
      >
        <Select value={choice} onChange={(event) => setChoice(event.target.value)}>
          <option value="" disabled>
            Choose an analyst
          </option>
          {analysts?.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
          <option value={NOBODY}>Nobody (operators only)</option>
        </Select>
      </Field>
      <div className="min-h-14">
        {error ? <Notice tone="bad">{error.message}</Notice> : data && <Effects {...data} />}
      </div>
    </ConfirmDialog>
  );
}
