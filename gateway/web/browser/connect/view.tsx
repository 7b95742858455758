import type { VNode } from "preact";
import { GATEWAY_URL } from "../gateway.ts";
import { fieldWithAddress, withAddress } from "./address.ts";
import { Copyable } from "./copyable.tsx";
import type { Block, Plugin, Span } from "./plugin.ts";

/** The build reads them from docs/editors.md. */
declare const PLUGINS: [Plugin, ...Plugin[]];

const slugOf = ({ name }: Plugin) => name.toLowerCase().replace(/\W+/g, "-");

export function ConnectView({ chosen }: { chosen: string | undefined }): VNode {
  const plugin = PLUGINS.find((plugin) => slugOf(plugin) === chosen) ?? PLUGINS[0];
  const editors = [...new Set(PLUGINS.map(({ editor }) => editor))];
  return (
    <>
      <div class="lede">
        <h1>Connect your editor</h1>
        <p>
          Keep the plugin that you have. <var>KEY</var> is your key, or any text if this gateway asks for none.
        </p>
      </div>
      <div class="connect">
        <div class="plugins" role="radiogroup" aria-label="Plugin">
          {editors.map((editor) => (
            <fieldset key={editor}>
              <legend>{editor}</legend>
              {PLUGINS.filter((one) => one.editor === editor).map((one) => (
                <label key={one}>
                  <input
                    type="radio"
                    name="plugin"
                    checked={one === plugin}
                    onChange={() => location.replace(`#connect/${slugOf(one)}`)}
                  />
                  {one.name}
                </label>
              ))}
            </fieldset>
          ))}
        </div>
        <article class="card" key={plugin}>
          <h2>{plugin.name}</h2>
          {plugin.blocks.map(showBlock)}
        </article>
      </div>
    </>
  );
}

function showBlock(block: Block): VNode {
  switch (block.kind) {
    case "prose":
      return <p>{block.spans.map(showSpan)}</p>;
    case "code":
      return <Copyable name="settings" text={withAddress(block.text, GATEWAY_URL)} />;
    case "form":
      return (
        <dl>
          {block.rows.map(({ name, value }) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                {value.length === 1 && value[0]?.code ? (
                  <Copyable name={name} text={fieldWithAddress(value[0].text, GATEWAY_URL)} />
                ) : (
                  value.map(showSpan)
                )}
              </dd>
            </div>
          ))}
        </dl>
      );
  }
}

const showSpan = ({ text, code }: Span) => (code ? <code>{withAddress(text, GATEWAY_URL)}</code> : text);
