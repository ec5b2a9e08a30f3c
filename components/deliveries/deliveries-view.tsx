"use client";

import type { DeliverySummary } from "@/lib/features/subscriptions/model/deliveries";
import { formatCount } from "@/lib/model/text/words";
import { AlarmClock, CircleCheck, RotateCw, SearchX, Send } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import {
  Button,
  ButtonLink,
  ChipFilter,
  DialogButton,
  Empty,
  FilterBar,
  Page,
  PagedTable,
  Panel,
  SearchFilter,
  TimeFilter,
  useFilters,
  useSelection,
} from "../ui";
import { causeLabel } from "./causes";
import { CausesPanel } from "./causes-panel";
import { DELIVERY_COLUMNS } from "./delivery-columns";
import { DeliveryDialog } from "./delivery-dialog";
import { canRerun } from "./delivery-parts";
import { RerunDialog } from "./rerun-dialog";
import { RerunPanel } from "./rerun-panel";
import { BulkRetryButtons } from "./retry-buttons";
import { ALL, LATE, StateSegments, UNDELIVERED } from "./state-segments";
import { SubscriptionName } from "./subscription-name";

const FILTERS = ["q", "state", "cause", "subscription", "destination", "from", "to", "bulk", "ids"] as const;

const numbered = (ids: string): string => `#${ids.replaceAll(",", ", #")}`;

const WITHOUT_JOB = DELIVERY_COLUMNS.filter(({ header }) => header !== "Job");

export function DeliveriesView(): ReactNode {
  const filters = useFilters(FILTERS);
  const selection = useSelection();
  const [openId, setOpenId] = useQueryState("open");
  const { state: chosen, ...scope } = filters.values;
  // A link to certain deliveries shows them whatever became of them.
  const state = chosen ?? ((scope.ids ?? scope.subscription ?? scope.bulk) ? ALL : UNDELIVERED);
  const filter = { ...scope, ...(state === LATE ? { late: "true" } : state === ALL ? {} : { state }) };
  const list = useLive("/deliveries", { query: { ...filter, cursor: filters.cursor, limit: 50 } });
  const summary = useLive("/deliveries/summary", { query: filter, everyMs: 800 });
  const selected = selection.ids.length;
  const ticked = list.data?.items.filter(({ id }) => selection.ids.includes(id)) ?? [];
  const rerunnable = selected
    ? ticked.some(canRerun)
    : state !== "delivered" && state !== "pending" && Boolean(list.data?.items.length);
  const retrying = selected
    ? ticked.some((row) => row.state === "pending" && row.cause)
    : summary.data?.causes.some((group) => group.state === "pending");
  const wanted = { filter: selected ? { ids: selection.ids } : filter, onStarted: selection.clear };
  const which = selected ? `${formatCount(selected)} selected` : "all that match";
  const narrowed = Object.keys(scope).length > 0;
  const recordedName = list.isPlaceholderData ? undefined : list.data?.items[0]?.name;
  const actions = (
    <>
      {selected > 0 && (
        <Button size="sm" variant="ghost" onClick={selection.clear}>
          Clear selection
        </Button>
      )}
      {retrying && <BulkRetryButtons {...wanted} which={which} />}
      <DialogButton size="sm" icon={RotateCw} disabled={!rerunnable} dialog={<RerunDialog {...wanted} />}>
        Rerun {which}
      </DialogButton>
    </>
  );

  return (
    <Page
      title="Deliveries"
      description="One record for each time that a subscription fell due, and for each row of its list."
    >
      {scope.bulk && <RerunPanel id={scope.bulk} />}
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Search name, recipient, row or error" />
        <TimeFilter filters={filters} />
        <ChipFilter filters={filters} name="cause" label="Cause" describe={causeLabel} />
        <ChipFilter
          filters={filters}
          name="subscription"
          label="Subscription"
          describe={(of) => <SubscriptionName of={of} recorded={recordedName} />}
        />
        <ChipFilter filters={filters} name="destination" label="Destination" />
        <ChipFilter filters={filters} name="bulk" label="Bulk rerun" describe={numbered} />
        <ChipFilter filters={filters} name="ids" label="Delivery" describe={numbered} />
      </FilterBar>
      <StateSegments value={state} summary={summary.data} onChange={(state) => filters.set({ state })} />
      {summary.data && (
        <CausesPanel summary={summary.data} filter={filter} outdated={summary.isPlaceholderData} />
      )}
      <Panel flush title="Deliveries" note="The latest due first" actions={actions}>
        <PagedTable
          query={list}
          filters={filters}
          label="Deliveries"
          columns={useIsAnalyst() ? WITHOUT_JOB : DELIVERY_COLUMNS}
          selection={selection}
          empty={<NoDeliveries state={state} narrowed={narrowed} summary={summary.data} />}
        />
      </Panel>
      {openId && <DeliveryDialog id={openId} onClose={() => void setOpenId(null)} />}
    </Page>
  );
}

type NoDeliveriesProps = { state: string; narrowed: boolean; summary?: DeliverySummary };

function NoDeliveries({ state, narrowed, summary }: NoDeliveriesProps): ReactNode {
  if (!narrowed && summary && Object.values(summary.states).every(({ count }) => count === 0)) {
    return (
      <Empty
        icon={Send}
        title="There are no deliveries yet"
        action={<ButtonLink href={url("/subscriptions")}>Go to Subscriptions</ButtonLink>}
      >
        One is recorded each time that a subscription falls due.
      </Empty>
    );
  }
  if (narrowed || state !== UNDELIVERED)
    return <Empty icon={SearchX} title="No delivery matches these filters" />;
  const show = (state: string, text: string): ReactNode => (
    <ButtonLink href={url("/deliveries", { query: { state } })}>{text}</ButtonLink>
  );
  if (summary?.retrying.count) {
    const title = "Nothing has failed for good, but some deliveries are being retried";
    return <Empty icon={RotateCw} title={title} action={show("pending", "Show the pending ones")} />;
  }
  if (summary?.states.pending.count && summary.late.count) {
    const title = "Nothing has failed yet, but some deliveries are late";
    return <Empty icon={AlarmClock} title={title} action={show(LATE, "Show the late ones")} />;
  }
  const all = show(ALL, "Show all deliveries");
  return <Empty icon={CircleCheck} title="Nothing has failed or been missed" action={all} />;
}
