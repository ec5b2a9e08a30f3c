import { groupBy, type Some } from "../../../model/group-by";
import { sumOf } from "../../../model/lists";
import { sentences } from "../../../model/text/effects";
import { counted, listed } from "../../../model/text/words";
import { holdPhrase, NOUNS, type LeftGroup, type Leftovers } from "../model/leftovers";
import { previewed, type Offer } from "../model/remedy";
import type { Hold } from "./part";

// Their ids differ from those of an open finding, so that a late click or a guard cannot apply one by mistake.

function release(holds: readonly Hold[], held: Leftovers["held"]): Offer[] {
  const [first, second] = holds;
  if (!first) return [];
  const verb = ({ type }: Hold): string => (type === "rule" ? "activate" : "resume");
  const count = sumOf(held, (hold) => hold.count);
  const jobs = counted(
    count,
    "held job",
    held.some((hold) => hold.capped),
  );
  const switches = listed(
    holds.map((hold) => `${verb(hold)} ${hold.type} ${hold.name}`),
    Infinity,
  );
  const caution = "Mend the cause first, or it comes back";
  return [
    {
      id: "release-held-jobs",
      label: second
        ? "Release the held jobs"
        : `${first.type === "rule" ? "Activate" : "Resume"} the ${first.type}`,
      preview: sentences(count > 0 ? `${switches}, which releases ${jobs}` : switches, caution),
      note: sentences(switches, caution),
      steps: holds.map((hold) => hold.release),
    },
  ];
}

/** `own` are the holds that began during the incident, and `over` all that would keep a rerun waiting. */
export function offersFor(
  findingId: string,
  { groups, capped, held }: Pick<Leftovers, "groups" | "capped" | "held">,
  own: readonly Hold[],
  over: readonly Hold[],
): Offer[] {
  const byTarget = groupBy(groups, ({ target }) => target);
  const inWords = (alike: Some<LeftGroup>): string =>
    counted(
      sumOf(alike, ({ count }) => count),
      NOUNS[alike[0].target],
      capped,
    );
  const waits = over.length > 0 && `${listed(over.map(holdPhrase))}, so they wait until that is lifted`;
  const reruns = byTarget.map((alike): Offer => {
    const [{ target }] = alike;
    return {
      id: `rerun-leftover-${target}`,
      label: `Rerun ${inWords(alike)}`,
      ...previewed(`Rerun ${inWords(alike)}`, sentences(waits, "Any that fail again are counted here again")),
      steps: [{ do: "rerun-leftovers", findingId, target }],
    };
  });
  const dismiss: Offer = {
    id: "dismiss-leftovers",
    label: "Dismiss them",
    ...previewed(
      `Stop reporting ${listed(byTarget.map(inWords))}`,
      "Nothing is run or deleted. You can still rerun them from their lists.",
    ),
    steps: [{ do: "dismiss-leftovers", findingId }],
  };
  return [...reruns, ...release(own, held), ...(groups.length > 0 ? [dismiss] : [])];
}
