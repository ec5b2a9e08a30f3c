"use client";

import { ANALYST_HOME } from "@/lib/server/access/model/session";
import { CircleUser, Keyboard, LogOut, Monitor, Moon, Search, Settings, Sun, SunMoon } from "lucide-react";
import NextLink from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { signOut } from "../api/client";
import { useIsAnalyst } from "../api/session-store";
import { url } from "../api/url";
import { useAction } from "../api/use-action";
import { useSession, useSessionWatch } from "../api/use-session";
import { Button, Kbd, Menu, showDialog } from "../ui";
import { EngineBadges } from "./engine-badges";
import { Freshness } from "./freshness";
import { HelpDialog } from "./help-dialog";
import { Logo } from "./logo";
import { Palette, usePaletteLabel } from "./palette";
import { setTheme } from "./theme";

const THEMES = [
  { label: "Light", icon: Sun, onSelect: () => setTheme("light") },
  { label: "Dark", icon: Moon, onSelect: () => setTheme("dark") },
  { label: "Follow the system", icon: Monitor, onSelect: () => setTheme("system") },
];

export function Header(): ReactNode {
  useSessionWatch();
  const session = useSession();
  const home = useIsAnalyst() ? ANALYST_HOME : "/";
  const paletteLabel = usePaletteLabel();
  const router = useRouter();
  const leave = useAction(signOut);
  const account = [
    { label: "Keyboard shortcuts", icon: Keyboard, onSelect: () => showDialog(<HelpDialog />) },
    { label: "Settings", icon: Settings, onSelect: () => router.push(url("/settings")) },
    // Only the proxy can end a single sign-on.
    ...(session?.via === "sso" ? [] : [{ label: "Sign out", icon: LogOut, onSelect: () => leave.run() }]),
  ];
  const openPalette = (): void => showDialog(<Palette />);
  return (
    <header className="sticky top-0 z-20 flex h-12 items-center gap-1 border-b bg-surface px-3">
      <NextLink href={url(home)} prefetch={false} className="min-w-6 overflow-clip lg:w-51">
        <Logo />
      </NextLink>
      <button
        type="button"
        onClick={openPalette}
        className="flex h-8 w-80 items-center gap-2 rounded-md border bg-canvas px-2.5 text-muted hover:border-edge max-md:hidden max-lg:ml-4"
      >
        <Search aria-hidden className="size-3.5" />
        <span className="mr-auto">{paletteLabel}</span>
        <Kbd>Ctrl K</Kbd>
      </button>
      <EngineBadges />
      <div className="mr-1 ml-auto">
        <Freshness />
      </div>
      <Button
        variant="ghost"
        icon={Search}
        aria-label={paletteLabel}
        onClick={openPalette}
        className="md:hidden"
      />
      <Menu label="Theme" icon={SunMoon} size="md" needs="viewer" items={THEMES} />
      <Menu
        label={session ? `Account: ${session.actor} ${session.role}` : "Account"}
        icon={CircleUser}
        size="md"
        needs="viewer"
        className="max-md:px-2"
        items={account}
      >
        {session && (
          <span className="flex gap-1.5 max-md:hidden">
            <span className="max-w-40 truncate text-ink">{session.actor}</span>{" "}
            {session.role !== session.actor && <span className="font-normal">{session.role}</span>}
          </span>
        )}
      </Menu>
    </header>
  );
}
