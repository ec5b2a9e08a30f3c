import type { ReleasePart } from "../../server/status-parts";

/** Events that the original had in its buffers are not late here. A live collector's next status restores its own. */
export const release: ReleasePart = {
  forgetOriginal: (tx) =>
    tx`update signalbox.collector set status = (status::jsonb || '{"oldestAt": null}')::json`,
};
