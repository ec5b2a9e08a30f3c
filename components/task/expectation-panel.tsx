import { describeExpectation, type Expectation } from "@/lib/features/expectations/model/api";
import type { ReactNode } from "react";
import { ExpectationBadge } from "../expectations/expectation";
import { Code, Duration, Fact, Facts, Panel, RelativeTime } from "../ui";

export function ExpectationPanel({ expectation }: { expectation: Expectation | null }): ReactNode {
  if (!expectation) {
    return (
      <Panel title="Expectation">
        <p className="text-muted">
          Nobody is told if it stops running. To change that, give it <Code>{'expect: { every: "1d" }'}</Code>{" "}
          in the config.
        </p>
      </Panel>
    );
  }
  const { state, lastAt, dueAt, graceMs } = expectation;
  return (
    <Panel title="Expectation" note={<ExpectationBadge expectation={expectation} />}>
      <Facts className="grid-cols-2!">
        <Fact label="A job completes">{describeExpectation(expectation)}</Fact>
        <Fact label="Grace">
          <Duration ms={graceMs} />
        </Fact>
        <Fact label="Last completed">{lastAt ? <RelativeTime at={lastAt} /> : "Not yet"}</Fact>
        <Fact label={state === "overdue" ? "Was due" : "Next due"}>
          {dueAt && <RelativeTime at={dueAt} />}
        </Fact>
      </Facts>
    </Panel>
  );
}
