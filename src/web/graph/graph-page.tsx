import { ReactFlowProvider } from "@xyflow/react";
import { LoaderCircle, X } from "lucide-react";
import type { ReactNode } from "react";
import { shortened, visible } from "../../core/visible.js";
import type { KnownVersions } from "../../questions/overview/types.js";
import { type Scene, SIDES } from "../../questions/scene/types.js";
import { addressOf, type Parameters, type Subject, useParameters } from "../address.js";
import { Link } from "../parts/link.js";
import { Answered, Caveats, mayPass } from "../parts/states.js";
import { useAnswer } from "../requests.js";
import { TableFrame } from "../table/table-frame.js";
import { Canvas } from "./canvas.js";
import { DownloadButton } from "./download.js";
import { EdgePanel, MissingEdgePanel } from "./edge-panel.js";
import { FoldPanel } from "./fold-panel.js";
import "./graph.css";
import "./marks.css";
import "./panel.css";
import { VersionBar } from "./version-bar.js";
import { change, edgeKey, foldKey, sceneParameters } from "./view.js";

export function GraphPage(): ReactNode {
  return (
    <TableFrame fill>
      {(subject, _, known) => <Graph key={subject.reference} subject={subject} known={known} />}
    </TableFrame>
  );
}

function Graph({ subject, known }: { subject: Subject; known: KnownVersions }): ReactNode {
  const search = useParameters();
  const parameters = sceneParameters(subject, search);
  const asked = useAnswer<Scene>("page/graph", parameters, { keep: true });
  // Another address is no help while the server is away.
  const isRefused = asked.error !== null && !mayPass(asked.error);
  return (
    <>
      <div className="graph-bar">
        <VersionBar subject={subject} known={known} />
        {asked.data && (
          <DownloadButton name={subject.name} parameters={{ ...parameters, find: search.getAll("find") }} />
        )}
      </div>
      <Answered asked={asked} what="the graph">
        {(scene) => (
          <div className="graph" aria-busy={asked.isPlaceholderData}>
            <div className="graph-main">
              <Notices scene={scene} isBusy={asked.isPlaceholderData} />
              <ReactFlowProvider>
                <Canvas scene={scene} />
              </ReactFlowProvider>
              <div className="graph-caveats" role="group" aria-label="Caveats" tabIndex={0}>
                <Caveats caveats={scene.caveats} />
              </div>
            </div>
            <SidePanel scene={scene} parameters={parameters} isBusy={asked.isPlaceholderData} />
          </div>
        )}
      </Answered>
      {isRefused && (search.has("column") || subject.version !== null) && (
        <Link className="button graph-reset" href={addressOf("graph", { ...subject.parameters, version: null })}>
          Show today's whole graph
        </Link>
      )}
    </>
  );
}

function Notices({ scene, isBusy }: { scene: Scene; isBusy: boolean }): ReactNode {
  const search = useParameters();
  const isDirect = search.has("direct");
  const { column, nodes, edges, left_out } = scene;
  const alone = nodes.length === 1 && nodes[0]?.upstream.total === 0 && nodes[0].downstream.total === 0;
  return (
    <div className="graph-notices" role="status">
      {column && (
        <div className="graph-notice graph-path">
          <span>
            Path of{" "}
            <strong className="name">
              {visible(`${shortened(nodes.find(({ key }) => key === column.node)?.name ?? "", 40)}.${column.name}`)}
            </strong>
            {edges.every(({ flows }) => flows.length === 0) && ": no step here is known to carry it"}
          </span>
          <label>
            <input type="checkbox" checked={isDirect} onChange={() => change({ direct: !isDirect && 1 })} /> Values only
          </label>
          <button
            type="button"
            className="button quiet"
            aria-label="Clear the column"
            onClick={() => change({ column: null, of: null, direct: null })}
          >
            <X aria-hidden />
          </button>
        </div>
      )}
      {!column && search.get("column") && !isBusy && (
        <p className="graph-notice">
          <span>
            The table of the column <span className="name">{shortened(search.get("column") ?? "")}</span> is not on this
            graph, so its path is not lit.
          </span>
        </p>
      )}
      {left_out && <p className="graph-notice">{left_out}</p>}
      {alone && (
        <p className="graph-notice">
          <span>
            No source or reader is on record{scene.at || scene.is_followed ? " for this version" : ""}.{" "}
            <Link href={addressOf("")}>Coverage</Link> says what to import to see more.
          </span>
        </p>
      )}
      {isBusy && (
        <p className="graph-notice graph-busy">
          <LoaderCircle className="spinning" aria-hidden /> Redrawing…
        </p>
      )}
    </div>
  );
}

function SidePanel({
  scene,
  parameters,
  isBusy,
}: {
  scene: Scene;
  parameters: Parameters;
  isBusy: boolean;
}): ReactNode {
  const search = useParameters();
  const key = search.get("edge");
  const edge = scene.edges.find((each) => edgeKey(each) === key);
  const [source, target] = [edge?.source, edge?.target].map((key) => scene.nodes.find((node) => node.key === key));
  if (edge && source && target) return <EdgePanel key={key} {...{ scene, parameters, isBusy, edge, source, target }} />;
  if (key) return !isBusy && <MissingEdgePanel scene={scene} edge={key} />;
  const folds = scene.nodes.flatMap((node) => SIDES.map((side) => ({ node, side })));
  const fold = folds.find(({ node, side }) => foldKey(node, side) === search.get("list"));
  return fold && <FoldPanel key={search.get("list")} {...{ scene, parameters, ...fold }} />;
}
