"use client";

import { LINK_LIFETIME_MINUTES } from "@/lib/server/access/model/session";
import { useSearchParams } from "next/navigation";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { Logo } from "../shell/logo";
import { Button, Code, Field, Input, Notice } from "../ui";

/** `hasUsers` says which way is offered first. */
export function SignInForm({ hasUsers }: { hasUsers: boolean }): ReactNode {
  const search = useSearchParams();
  const [byToken, setByToken] = useState(!hasUsers || search.has("failed"));
  const [tried, setTried] = useState<"token" | "password">();
  const signIn = useAction(
    (fields: FormData) =>
      api.post("/session", { body: { ...Object.fromEntries(fields), next: search.get("next") } }),
    {
      quietErrors: true,
      onSuccess: ({ next }) => location.assign(next),
    },
  );
  const way = byToken ? "token" : "password";
  const staleLink =
    byToken &&
    search.has("failed") &&
    "That sign-in link is not valid, or has ended. Get a new one, or enter a token.";
  const problem = tried === way ? signIn.error?.message : staleLink;
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 p-4 pb-32">
      <Logo />
      {/* POST, so that a submit before the script has loaded cannot put a secret in the URL. */}
      <form
        key={way}
        method="post"
        className="flex flex-col gap-4 rounded-xl border bg-surface p-5"
        onSubmit={(event) => {
          event.preventDefault();
          setTried(way);
          signIn.run(new FormData(event.currentTarget));
        }}
      >
        <h1 className="text-lg font-semibold tracking-tight">Sign in</h1>
        {byToken ? (
          <Field label="Token">
            <Input name="token" type="password" autoComplete="current-password" required autoFocus />
          </Field>
        ) : (
          <>
            <Field label="Name">
              <Input name="name" autoComplete="username" autoCapitalize="none" required autoFocus />
            </Field>
            <Field label="Password">
              <Input name="password" type="password" autoComplete="current-password" required />
            </Field>
          </>
        )}
        {problem && <Notice tone="bad">{problem}</Notice>}
        <Button type="submit" variant="primary" busy={signIn.busy}>
          Sign in
        </Button>
        <Button variant="ghost" className="-my-2" onClick={() => setByToken(!byToken)}>
          {byToken ? "Use a name and password" : "Use a token"}
        </Button>
      </form>
      {byToken ? (
        <p className="text-muted">
          The token is the value of <Code>SIGNALBOX_TOKEN</Code>, or an API token. With neither, run{" "}
          <Code>signalbox users link</Code> for a sign-in link. A link works for {LINK_LIFETIME_MINUTES}{" "}
          minutes.
        </p>
      ) : (
        <p className="text-muted">
          Forgot your password? An admin can set a new one in Settings, or with{" "}
          <Code>signalbox users set-password</Code>.
        </p>
      )}
    </main>
  );
}
