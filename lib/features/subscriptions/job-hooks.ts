import { allByIndex } from "../../../db/by-index";
import { notify } from "../../../db/notifications";
import { sendKey } from "../../destinations/limit-key";
import { updateJobs, type JobHooks } from "../../engine/store";
import { SEND_TASK } from "../../model/config/config";
import { pick } from "../../model/pick";
import { toStorable } from "../../model/text/storable-text";
import { releaseFollowers } from "./for-each/followers";
import { waitingFor } from "./for-each/plan-lists";
import { storeCarried } from "./reports/store-report";

const ERROR_LENGTH = 2000;

export const hooks: JobHooks = {
  /**
   * A delivery ends in the transaction that ends its job, so the two can never disagree. One that has ended already,
   * by a pause or with nothing to send, stays as it is.
   */
  async ended(tx, jobs) {
    const rows = jobs.map(({ error, ...job }) => ({
      ...pick(job, ["id", "deliveryId", "state", "outcome", "finishedAt", "stopBy"]),
      code: error?.name === "DeliveryError" && error.code !== undefined ? toStorable(error.code) : null,
      message: error && toStorable(error.message.slice(0, ERROR_LENGTH)),
    }));
    const [ended, followers] = await allByIndex(tx, [
      tx<{ inBacklog: boolean }[]>`
      update signalbox.delivery d set finished_at = j."finishedAt", retry_until = null, (state, cause, error) = (
        select case when superseded then 'skipped' when arrived then 'delivered' else 'failed' end,
          case
            when superseded then d.cause
            when arrived then null
            when given_up then 'given-up'
            when j.state in ('cancelled', 'killed') then j.state
            when j.code is not null then j.code
            when j.outcome = 'lost' then 'node-lost'
            when d.listing then 'list-failed'
            when exists (select from signalbox.report r where r.delivery_id = d.id) then 'send-failed'
            when j.outcome = 'timeout' then 'render-timeout'
            else 'render-failed'
          end,
          case
            when superseded then d.error
            when arrived then null
            when given_up then 'Given up' || coalesce(' by ' || j."stopBy", '') || coalesce('. ' || d.error, '')
            when j.state <> 'failed' then 'Its job was ' || j.state || coalesce(' by ' || j."stopBy", '')
            else j.message
          end
        -- A kill that comes after the destination has taken the report does not undo that.
        from (select j.state = 'completed' and not d.listing or d.sent_at is not null as arrived,
          d.cause = 'superseded' as superseded, d.dismissed and j.state <> 'failed' as given_up) outcome)
      from json_to_recordset(${JSON.stringify(rows)}::text::json) as j (id bigint, "deliveryId" bigint, state text,
        outcome text, "finishedAt" timestamptz, "stopBy" text, code text, message text)
      where d.id between j."deliveryId" and j."deliveryId" and (d.job_id = j.id and d.state = 'pending') is true
      returning d.in_turn as "inBacklog"`,
      waitingFor(
        tx,
        jobs.map(({ id }) => id),
      ),
    ]);
    if (followers.length > 0)
      await releaseFollowers(
        tx,
        followers.map(({ id }) => id),
        jobs.flatMap(({ deliveryId }) => deliveryId ?? []),
      );
    if (ended.some(({ inBacklog }) => inBacklog)) await notify(tx, "schedules");
  },

  /** A small report has come with the outcome. Sends are limited by destination, which their payload does not tell. */
  async requeued(tx, jobs) {
    const toSend = jobs.flatMap(({ id, next }) =>
      next.kind === "continue" && next.task === SEND_TASK ? { id, carried: next.forOwner } : [],
    );
    if (toSend.length === 0) return;
    await storeCarried(
      tx,
      toSend.flatMap(({ id, carried }) => (carried === undefined ? [] : { id, carried })),
    );
    const id = toSend.map((job) => job.id);
    await updateJobs(tx, { id }, { concurrencyKey: sendKey(tx, tx`j.delivery_id`) });
  },
};
