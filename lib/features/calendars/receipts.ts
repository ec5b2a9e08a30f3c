import { sentences } from "../../model/text/effects";
import { counted, formatCount } from "../../model/text/words";
import type { Retimed } from "../subscriptions";
import { tellSteered } from "../subscriptions/model/receipts";

export type Tense = "will" | "done";

function tellPausedAlone({ pausedAlone }: Retimed): string | false {
  const one = pausedAlone === 1;
  return (
    pausedAlone > 0 &&
    `${formatCount(pausedAlone)} ${one ? "is paused on its own, and stays" : "are paused on their own, and stay"} so`
  );
}

/** What an edit does to the subscriptions that use a calendar or a shared schedule. */
export function tellRetimed(retimed: Retimed, tense: Tense): string {
  const { subscriptions, moved, stopped } = retimed;
  if (subscriptions === 0) return "No subscription uses it.";
  const will = tense === "will";
  return sentences(
    `${will ? "Applies" : "Applied"} to ${counted(subscriptions, "subscription")}`,
    moved > 0 && `The next run ${will ? "moves" : "has moved"} for ${formatCount(moved)} of them`,
    stopped > 0 && `It ${will ? "leaves" : "has left"} ${formatCount(stopped)} with no run at all`,
    moved + stopped === 0 && `No next run ${will ? "moves" : "has moved"}`,
    tellPausedAlone(retimed),
  );
}

const SWITCHES = {
  pause: { will: "Pauses", done: "Paused" },
  resume: { will: "Resumes", done: "Resumed" },
};

export function tellSwitched(verb: keyof typeof SWITCHES, retimed: Retimed, tense: Tense): string {
  const switched = `${SWITCHES[verb][tense]} ${counted(retimed.switched, "subscription")}`;
  return sentences(switched, tellPausedAlone(retimed), tellSteered(retimed));
}
