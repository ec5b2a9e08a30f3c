import { indexedRead } from "../../../../db/indexed-read";
import { countJobs } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { counted } from "../../../model/text/words";
import { COUNT_CAP } from "../../../server/status-parts";
import { previewed, type Detector, type Observation, type Offer, type Pass } from "../../findings";
import { FORGOTTEN_FACTOR } from "../../queues";
import { countStopped } from "../actions/rule-impact";

/** The writes whose jobs the hold has killed get none unless those are rerun, so that comes first. */
function activations(rule: string, jobs: string, stopped: number): Offer[] {
  const releasing = `Activate rule ${rule}, and release ${jobs}`;
  const lost = `${counted(stopped, "job")} that its deactivation stopped`;
  const withRerun: Offer = {
    id: "resume-and-rerun",
    label: "Activate and rerun",
    ...previewed(`${releasing}. Also rerun ${lost}`, "Deploy the fix first."),
    steps: [{ do: "activate-rule", rule, rerun: true }],
  };
  const alone: Offer = {
    id: "resume",
    label: "Activate the rule",
    ...previewed(releasing, stopped ? `Leave ${lost} in History.` : ""),
    steps: [{ do: "activate-rule", rule }],
  };
  return stopped ? [withRerun, alone] : [alone];
}

type SwitchedOff = { name: string; by: string; state: string; heldMs: number };

async function observe({ sql, now, thresholds }: Pass, rule: SwitchedOff): Promise<Observation | undefined> {
  const { name, state, by, heldMs } = rule;
  const held = { state: "live", rule: name, held: true, limit: COUNT_CAP } as const;
  const count = await indexedRead(sql, (tx) => countJobs(tx, held));
  if (count === 0) return;
  const jobs = counted(count, "job", count === COUNT_CAP);
  const href = consoleUrl("/triggers", { query: { rule: name } });
  return {
    cause: `stalled:rule:${name}`,
    severity: heldMs >= FORGOTTEN_FACTOR * thresholds.stalledAfter ? "critical" : "warning",
    subject: { type: "rule", name },
    summary: `Rule ${name} was ${state === "held" ? "put on hold" : "switched off"} by ${by} ${formatDuration(heldMs)} ago, and holds ${jobs}.`,
    harm: { extent: [count, heldMs] },
    reach: { since: now - heldMs, failsNone: true },
    evidence: {
      facts: [{ label: "Held jobs", value: count, href }],
      links: [{ label: "Rules", href: consoleUrl("/rules") }],
    },
    remedies: activations(name, jobs, await countStopped(sql, name)),
  };
}

/** A rule that holds jobs is a pause too, though they never become ready. One that is off may hold some as well. */
export const heldRules: Detector = {
  kind: "queue-stalled",
  order: 75,
  async detect(pass) {
    const rules = await pass.sql<SwitchedOff[]>`
      select name, state, changed_by as by, date_part('epoch', now() - changed_at) * 1000 as "heldMs" from signalbox.rule
      where state <> 'active' and changed_at < now() - ${pass.thresholds.stalledAfter}::float8 * interval '1 ms'`;
    return Promise.all(rules.map((rule) => observe(pass, rule)));
  },
};
