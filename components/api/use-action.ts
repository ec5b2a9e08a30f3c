import { useMutation, useQueryClient, type QueryClient } from "@tanstack/react-query";
import { useRef, type ReactNode } from "react";
import { messageOf } from "@/lib/model/errors";
import { markFields, unmarkFields } from "../ui/field-faults";
import { createStore } from "../ui/store";
import { toast } from "../ui/toast";

/** Counts the operator's actions whose effects have been fetched. */
export const actionsDone = createStore(0);

export async function showEffects(client: QueryClient): Promise<void> {
  // A long search is repeated too, but is not waited for.
  void client.invalidateQueries({ predicate: ({ meta }) => meta?.long === true });
  await client.invalidateQueries({ predicate: ({ meta }) => meta?.live === true && !meta.long });
  actionsDone.set(actionsDone.get() + 1);
}

interface ActionOptions<Reply> {
  /** The toast that follows. */
  success?: ReactNode | ((reply: Reply) => ReactNode);
  onSuccess?: (reply: Reply) => void;
  /** The caller shows `error` itself, in place of a toast. */
  quietErrors?: boolean;
}

/** What the page showed at the click, which live data may have changed by the time of the reply. */
interface Press<Reply> extends ActionOptions<Reply> {
  at: number;
  send: () => Promise<Reply>;
}

export interface Action<Args extends unknown[]> {
  run: (...args: Args) => void;
  busy: boolean;
  error: Error | null;
}

export const DOUBLE_CLICK_MS = 500;

/**
 * Something that changes state. A double click runs it once, and every view is refetched after it. A refusal is put
 * in the labels of the fields on the screen.
 */
export function useAction<Args extends unknown[], Reply>(
  perform: (...args: Args) => Promise<Reply>,
  options: ActionOptions<Reply> = {},
): Action<Args> {
  const client = useQueryClient();
  const blockedUntil = useRef(0);
  const { mutate, isPending, error } = useMutation({
    async mutationFn({ send }: Press<Reply>): Promise<Reply> {
      unmarkFields();
      try {
        return await send();
      } catch (thrown) {
        const failure = thrown instanceof Error ? thrown : new Error(messageOf(thrown));
        const message = markFields(messageOf(thrown));
        throw message === messageOf(thrown) ? failure : Object.assign(failure, { message });
      }
    },
    onSuccess(reply, { at, success, onSuccess }) {
      // A quick reply can arrive between the two clicks of a double click.
      blockedUntil.current = at + DOUBLE_CLICK_MS;
      if (success) toast(typeof success === "function" ? success(reply) : success);
      onSuccess?.(reply);
    },
    onError(failure, { quietErrors }) {
      blockedUntil.current = 0;
      if (!quietErrors) toast(messageOf(failure), "bad");
    },
    onSettled: () => void showEffects(client),
    // By default it would wait for the browser to be online, and act long after the click.
    networkMode: "always",
    // A reply may hold a new token.
    gcTime: 0,
  });

  function run(...args: Args): void {
    const at = performance.now();
    if (at < blockedUntil.current) return;
    blockedUntil.current = Infinity;
    mutate({ ...options, at, send: () => perform(...args) });
  }

  return { run, busy: isPending, error };
}
