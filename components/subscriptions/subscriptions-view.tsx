"use client";

import { API_PREFIX } from "@/lib/model/api/url";
import { formatCount, plural } from "@/lib/model/text/words";
import { CalendarClock, Download, Plus, SearchX, Sheet, Upload, UserRoundCheck } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { CheckInsPanel } from "../expectations/check-ins-panel";
import {
  Button,
  ChipFilter,
  DialogButton,
  DownloadLink,
  Empty,
  FilterBar,
  Page,
  PagedTable,
  Panel,
  SearchFilter,
  Segments,
  SelectFilter,
  useFilters,
} from "../ui";
import { TYPE_OPTIONS } from "./destination-fields";
import { ForecastPanel } from "./forecast-panel";
import { HandOverDialog } from "./hand-over-dialog";
import { ImportDialog } from "./import-dialog";
import { SUBSCRIPTION_COLUMNS } from "./subscription-columns";
import { NEW, SubscriptionEditor } from "./subscription-editor";
import { useEditedId } from "./use-edited-id";
import { useSubscribable } from "./use-subscribable";

const DESTINATION_OPTIONS = [...TYPE_OPTIONS, { value: "none", label: "None (config)" }];
const STATE_OPTIONS = [
  { value: "false", label: "Active" },
  { value: "true", label: "Paused" },
];
const ORDERS = [
  { value: "name", label: "By name" },
  { value: "next", label: "By next run" },
];
const ORDER_PARSER = parseAsStringLiteral(["name", "next"]).withDefault("name");

export function SubscriptionsView(): ReactNode {
  const filters = useFilters([
    "q",
    "task",
    "type",
    "paused",
    "calendar",
    "schedule",
    "analyst",
    "report",
    "ids",
  ]);
  const [order, setOrder] = useQueryState("order", ORDER_PARSER);
  const [editedId, edit] = useEditedId();
  const { values, cursor } = filters;
  const list = useLive("/subscriptions", { query: { ...values, order, cursor, limit: 50 }, everyMs: 800 });
  const counts = useLive("/subscriptions/counts", { query: values, everyMs: 5000 }).data;
  const analysts = useLive("/analysts", { query: { limit: 1000 }, everyMs: 30_000 }).data?.items ?? [];
  const tasks = useSubscribable().map(({ name }) => name);
  const isAnalyst = useIsAnalyst();
  const which = filters.active ? "the subscriptions that match" : "all subscriptions";

  const actions = (
    <>
      {analysts.length > 0 && (
        <DialogButton
          icon={UserRoundCheck}
          needs="operator"
          dialog={<HandOverDialog what={which} filter={values} />}
        >
          {filters.active ? "Hand over these" : "Hand over"}
        </DialogButton>
      )}
      <DialogButton icon={Upload} dialog={<ImportDialog />}>
        Import
      </DialogButton>
      <DownloadLink icon={Download} href={url(`${API_PREFIX}/subscriptions/export`, { query: values })}>
        {filters.active ? "Export these" : "Export"}
      </DownloadLink>
      <DownloadLink
        icon={Sheet}
        href={url(`${API_PREFIX}/subscriptions/export`, { query: { ...values, format: "xlsx" } })}
      >
        To Excel
      </DownloadLink>
      <Button variant="primary" icon={Plus} onClick={() => edit(NEW)}>
        New subscription
      </Button>
    </>
  );
  const empty = filters.active ? (
    <Empty icon={SearchX} title="No subscription matches these filters" />
  ) : (
    <Empty icon={CalendarClock} title="There are no subscriptions">
      A subscription sends a report on a schedule: by email, to a webhook, to a file or to S3. Create one
      above, or import many from a spreadsheet.
    </Empty>
  );
  const nameOf = (id: string): string => list.data?.items.find((item) => item.id === id)?.name ?? `#${id}`;
  const namesOf = (ids: string): string => ids.split(",").map(nameOf).join(", ");
  const reorder = (value: string): void => {
    filters.set({});
    void setOrder(value === "next" ? value : null);
  };

  return (
    <Page
      title="Subscriptions"
      description="Reports that are rendered on a schedule and delivered."
      actions={actions}
    >
      <ForecastPanel />
      <CheckInsPanel />
      <FilterBar filters={filters}>
        <SearchFilter filters={filters} name="q" label="Search name, task or destination" />
        <SelectFilter filters={filters} name="task" label={isAnalyst ? "Report" : "Task"} options={tasks} />
        <SelectFilter filters={filters} name="type" label="Destination" options={DESTINATION_OPTIONS} />
        <SelectFilter filters={filters} name="paused" label="State" options={STATE_OPTIONS} />
        {analysts.length > 0 && (
          <SelectFilter
            filters={filters}
            name="analyst"
            label="Analyst"
            options={analysts.map(({ name }) => name)}
          />
        )}
        <ChipFilter filters={filters} name="calendar" label="Calendar" />
        <ChipFilter filters={filters} name="schedule" label="Shared schedule" />
        <ChipFilter filters={filters} name="report" label="Report" />
        <ChipFilter filters={filters} name="ids" label="Subscription" describe={namesOf} />
      </FilterBar>
      <Panel
        flush
        title={counts ? plural(counts.total, "subscription") : "Subscriptions"}
        note={counts?.paused ? `${formatCount(counts.paused)} paused` : undefined}
        actions={<Segments label="Order" options={ORDERS} value={order} onChange={reorder} />}
      >
        <PagedTable
          query={list}
          filters={filters}
          label="Subscriptions"
          columns={SUBSCRIPTION_COLUMNS}
          empty={empty}
        />
      </Panel>
      {editedId && <SubscriptionEditor key={editedId} id={editedId} onClose={() => edit(null)} />}
    </Page>
  );
}
