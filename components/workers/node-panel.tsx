import { shownState, type NodeView } from "@/lib/features/nodes/model/nodes";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { Duration, Elapsed, Fact, Facts, Link, Notice, Panel, ReleaseName, StateBadge, Time } from "../ui";
import { NodeActions } from "./node-actions";
import { PoolSection } from "./pool-section";

/** With `poolName`, the other pools are left out. */
export function NodePanel({ node, poolName }: { node: NodeView; poolName?: string }): ReactNode {
  const { stateChange: change } = node;
  const state = (
    <>
      <StateBadge state={shownState(node)} />{" "}
      {node.held && node.environment && `in the environment “${node.environment}” `}
      {change && node.state !== "running" && (
        <>
          by {change.by} since <Time at={change.at} />
        </>
      )}
    </>
  );
  return (
    <Panel title={node.name} note={state} actions={<NodeActions node={node} />} flush>
      {node.state === "lost" ? (
        <Notice inset tone="warn">
          Its lease ended at <Time at={node.lostAt} />, and its jobs go to other nodes. Look for process{" "}
          {node.pid} on {node.host}.
        </Notice>
      ) : (
        <>
          <Facts className="p-3 xl:grid-cols-[repeat(6,1fr)_1.6fr_1.6fr]">
            <Fact label="Workers">
              {formatCount(node.pools.reduce((sum, pool) => sum + pool.workers, 0))}
            </Fact>
            <Fact label="Queue length">
              <Link href={url("/triggers")}>{formatCount(node.queueLength)}</Link>
            </Fact>
            <Fact label="Mean queue age">
              <Duration ms={node.queueLength ? node.meanAgeMs : null} />
            </Fact>
            <Fact label="Total jobs">
              <Link href={url("/history", { query: { node: node.name } })}>
                {formatCount(node.totalJobs)}
              </Link>
            </Fact>
            <Fact label="Total burst workers">{formatCount(node.totalBurstWorkers)}</Fact>
            <Fact label="Up for">
              <Elapsed since={node.startedAt} />
            </Fact>
            <Fact label="System id">
              {node.host}:{node.pid}
            </Fact>
            <Fact label="Release">
              <ReleaseName release={node.release} />{" "}
              <span className="text-xs whitespace-nowrap text-muted">on Signalbox {node.version}</span>
            </Fact>
          </Facts>
          {node.pools
            .filter(({ name }) => !poolName || name === poolName)
            .map((pool) => (
              <PoolSection key={pool.name} node={node} pool={pool} />
            ))}
        </>
      )}
    </Panel>
  );
}
