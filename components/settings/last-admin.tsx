import { useState, type ReactNode } from "react";
import { ApiError } from "../api/client";
import { Checkbox } from "../ui";

interface LastAdmin {
  /** Makes the request, with `force` once that has been ticked. */
  guard: <Reply>(send: (query: { force?: boolean }) => Promise<Reply>) => Promise<Reply>;
  /** The box to tick, once the request has been refused for want of it. */
  offer: ReactNode;
}

/** For a change that may leave no admin who can sign in. */
export function useLastAdmin(name: string, label: string): LastAdmin {
  const [refused, setRefused] = useState(false);
  const [force, setForce] = useState(false);
  return {
    async guard(send) {
      try {
        return await send(force ? { force } : {});
      } catch (error) {
        if (!(error instanceof ApiError) || !error.details.forceable) throw error;
        setRefused(true);
        const message = `${name} is the last admin who can sign in. Make another user an admin first, or tick “${label}”.`;
        throw new ApiError(error.code, message, error.details);
      }
    },
    offer: refused && (
      <Checkbox
        label={label}
        hint="To manage users after that, you will need an admin token or the command line."
        checked={force}
        onChange={(event) => setForce(event.target.checked)}
      />
    ),
  };
}
