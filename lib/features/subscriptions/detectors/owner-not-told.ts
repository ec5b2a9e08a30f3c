import { counted, listed } from "../../../model/text/words";
import type { Detector } from "../../findings";

/** A note that has been retried for this long counts as unsent. */
const PATIENCE_MS = 5 * 60_000;

export const ownerNotTold: Detector = {
  kind: "owner-not-told",
  order: 132,
  everyPasses: 15,
  async detect({ sql }) {
    // Of each owner, the latest note.
    const unsent = await sql<{ owner: string; error: string }[]>`
      select owner, error from (
        select distinct on (lower(owner)) * from signalbox.owner_note
        where created_at > now() - interval '1 day' and (state <> 'pending'
          or error is not null and created_at < now() - ${PATIENCE_MS}::int * interval '1 ms')
        order by lower(owner), id desc) latest
      where state <> 'sent'
        and lower(owner) in (select lower(owner) from signalbox.subscription where owner is not null)
      order by id desc`;
    const [latest] = unsent;
    if (!latest) return [];
    const owners = listed(unsent.map(({ owner }) => owner));
    return [
      {
        cause: "owner-not-told",
        severity: "warning",
        subject: { type: "destination", name: "owners" },
        summary: `${counted(unsent.length, "owner")} could not be told of deliveries that have not arrived: ${owners}.`,
        evidence: {
          facts: [{ label: "The latest fault", value: latest.error, format: "code" }],
          links: [{ label: "Deliveries", href: "/deliveries" }],
        },
        remedies: [
          {
            id: "mend-owner",
            label: "Correct the owner's address, or the mail settings",
            preview: "A note that has been given up is not sent again, so tell the owner yourself.",
          },
        ],
      },
    ];
  },
};
