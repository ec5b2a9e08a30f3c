import type { FanOutView, TargetView } from "@/lib/features/fan-out/model";
import { formatCount } from "@/lib/model/text/words";
import NextLink from "next/link";
import type { ReactNode } from "react";
import { jobUrl } from "../api/url";
import { useLive } from "../api/use-live";
import {
  Button,
  DataTable,
  Loaded,
  NoMatch,
  None,
  Pager,
  Panel,
  Segments,
  StateBadge,
  type Column,
} from "../ui";
import { type TargetFilters } from "./use-fan-out";

const STATES = [
  { value: "", label: "All" },
  { value: "completed", label: "Completed" },
  { value: "failed", label: "Failed" },
];

function Item({ target, stage }: { target: TargetView; stage: number }): ReactNode {
  const item = target.items[stage];
  if (stage < target.firstStage) return <span className="text-xs text-muted">Passed earlier</span>;
  if (!item) return <None />;
  return (
    <NextLink
      prefetch={false}
      href={jobUrl(item.jobId)}
      title={`Job #${item.jobId}${item.error ? `: ${item.error}` : ""}`}
      className="inline-flex h-6 items-center hover:opacity-75"
    >
      <StateBadge state={item.state} />
    </NextLink>
  );
}

function columnsOf({ stages }: FanOutView): Column<TargetView>[] {
  return [
    {
      header: "Target",
      cell: ({ position, label }) => (
        <span title={label}>
          <span className="mr-2 inline-block min-w-6 text-muted">{formatCount(position + 1)}</span>
          {label}
        </span>
      ),
    },
    ...stages.map(({ task }, stage): Column<TargetView> => ({
      header: `${stage + 1}. ${task}`,
      phone: "unlabelled",
      cell: (target) => <Item target={target} stage={stage} />,
    })),
  ];
}

interface TargetGridProps {
  id: string;
  fan: FanOutView;
  filters: TargetFilters;
}

export function TargetGrid({ id, fan, filters }: TargetGridProps): ReactNode {
  const page = { ...filters.values, cursor: filters.cursor, limit: 20 };
  const query = useLive("/jobs/:id/targets", { params: { id }, about: id, query: page, everyMs: 500 });
  const { state = "", error, from } = filters.values;
  const narrowed = [error, from && `from target ${formatCount(Number(from) + 1)}`].filter(Boolean).join(", ");
  const segments = (
    <Segments
      label="State"
      options={STATES}
      value={state}
      onChange={(chosen) => filters.set({ state: chosen, stage: null, error: null, from: null })}
    />
  );
  const clear = narrowed && (
    <>
      <span className="max-w-[min(28rem,55vw)] truncate text-xs text-muted">{narrowed}</span>
      <Button size="sm" onClick={filters.clear}>
        Clear
      </Button>
    </>
  );
  return (
    <Panel title="Targets" note={segments} actions={clear} flush>
      <Loaded query={query}>
        {({ items, nextCursor }) => (
          <>
            <DataTable
              label="Targets by stages"
              columns={columnsOf(fan)}
              rows={items}
              rowId="position"
              outdated={query.isPlaceholderData}
              empty={<NoMatch filters={filters} />}
            />
            <Pager filters={filters} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
