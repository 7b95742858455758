import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ConnectView } from "./connect/view.tsx";
import { FleetView } from "./fleet/view.tsx";
import { KeyForm } from "./key-form.tsx";
import { Status } from "./status.tsx";
import { TryView } from "./try/view.tsx";
import { useFleet } from "./use-fleet.ts";
import { useRoute } from "./use-route.ts";

const VIEWS = ["Try", "Connect", "Fleet"] as const;
const KEY_ITEM = "midfill-key";

export function App(): VNode {
  const [path, detail] = useRoute();
  const view = VIEWS.find((name) => name.toLowerCase() === path) ?? "Try";
  const [key, setKey] = useState(() => sessionStorage.getItem(KEY_ITEM) ?? "");
  const fleet = useFleet(key);
  const { report, error } = fleet;
  const locked = error?.status === 401;
  const open = fleet.key !== undefined && !locked;
  useEffect(() => sessionStorage.setItem(KEY_ITEM, key), [key]);
  useEffect(() => {
    document.title = `${view} · Midfill`;
  }, [view]);

  return (
    <>
      <header class="masthead">
        <span class="brand">
          <img src="page/icon.svg" alt="" width={22} height={22} />
          <span>Midfill</span>
        </span>
        <nav aria-label="Views">
          {VIEWS.map((name) => (
            <a key={name} href={`#${name.toLowerCase()}`} aria-current={name === view && "page"}>
              {name}
            </a>
          ))}
        </nav>
        <Status fleet={fleet} />
      </header>
      <main>
        {error && !locked && (
          <p class="notice" role="alert">
            {error.message}.
          </p>
        )}
        {locked && view !== "Connect" && <KeyForm refused={key !== "" && fleet.key === key} onKey={setKey} />}
        <TryView shown={open && view === "Try"} gatewayKey={key} pools={report?.pools ?? []} />
        {view === "Connect" && <ConnectView chosen={detail} />}
        {view === "Fleet" && report && <FleetView report={report} />}
      </main>
      <footer class="colophon">
        {key && open && (
          <button type="button" onClick={() => setKey("")}>
            Forget my key
          </button>
        )}
        <a href="page/notices.txt">Licences</a>
      </footer>
    </>
  );
}
