import { destinationTarget } from "../../../destinations/model";
import { groupBy, type Some } from "../../../model/group-by";
import { maskError } from "../../../model/masking/mask-error";
import { hostOnly } from "../../../model/masking/mask-url";
import type { Redactor } from "../../../model/masking/redactor";
import { wallClock } from "../../../model/text/wall-clock";
import { counted, cutShort, formatCount, plural } from "../../../model/text/words";
import type { Undelivered } from "./news";

export interface Wording {
  title: string;
  text: string;
  notes: string[];
  /** Where the console lists them. */
  path: string;
}

const FATES = {
  failed: ["delivery failed", "deliveries failed"],
  missed: ["delivery was missed", "deliveries were missed"],
  pending: ["delivery is late, and is being retried", "deliveries are late, and are being retried"],
} as const;

function whoMissed({ destination, dataDriven, rowValues, rowTo, sentTo, refused }: Undelivered): string {
  if (refused?.length) return refused.map(({ address }) => address).join(", ");
  if (dataDriven && rowValues === null) return "anyone on its list";
  // A path is given unfilled, since a column in it may be a secret.
  const filled = destination?.type === "email" ? sentTo : null;
  return hostOnly(filled ?? rowTo ?? (rowValues === null ? destinationTarget(destination) : "its recipient"));
}

function lineOf(delivery: Undelivered, redactor: Redactor): string {
  const { name, dueAt, timezone, rowValues, rowNumber, params } = delivery;
  const { date, time } = wallClock(dueAt, timezone);
  const error = maskError(delivery.error ?? "", [params, rowValues]);
  const shown = JSON.parse(redactor.data(JSON.stringify({ to: whoMissed(delivery), error }))) as {
    to: string;
    error: string;
  };
  const which = rowValues === null ? name : `${name}, row ${rowNumber}`;
  return `- ${which}, due ${date} ${time} (${timezone}), has not reached ${cutShort(shown.to, 1000)}. ${cutShort(shown.error, 400)}`;
}

export function wordNote(named: Some<Undelivered>, redactor: Redactor): Wording {
  const [{ name, subscriptionId, total, ofOne }] = named;
  const groups = groupBy(named, ({ state, cause }) => `${state} ${cause}`);
  const notes = groups.flatMap((group) => {
    const [{ state, cause, alike }] = group;
    const [one, many] = FATES[state];
    const more = alike > group.length ? [`- And ${formatCount(alike - group.length)} more.`] : [];
    return [
      `${plural(alike, one, many)} (${cause}):`,
      ...group.map((each) => lineOf(each, redactor)),
      ...more,
    ];
  });
  const verb = total === 1 ? "has" : "have";
  return {
    title: `${counted(total, "delivery")}${ofOne ? ` of ${name}` : ""} ${verb} not arrived`,
    text: `You are the owner of ${ofOne ? name : "these subscriptions"}. Once the cause is mended, a rerun in Deliveries sends only to those who missed out.`,
    notes,
    path: ofOne ? `/deliveries?subscription=${subscriptionId}` : "/deliveries",
  };
}
