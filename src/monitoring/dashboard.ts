// The panels, in Grafana's JSON model.

import { PANELS, type Panel } from './panels.ts';

const datasource = { type: 'prometheus', uid: '$datasource' };
/** Grafana's grid is 24 columns wide. */
const GRID = { width: 24, panelHeight: 8 };
const ON_TIME_RANGE_CHANGE = 2;
const SHARED_CROSSHAIR = 1;

const LOOKS = {
  timeline: {
    type: 'state-timeline',
    defaults: { color: { mode: 'fixed', fixedColor: 'red' }, custom: { fillOpacity: 80 } },
    options: { showValue: 'never', mergeValues: true, legend: { showLegend: false } },
  },
  bars: {
    type: 'timeseries',
    defaults: { min: 0, custom: { drawStyle: 'bars', fillOpacity: 80, stacking: { mode: 'normal' } } },
    options: { tooltip: { mode: 'multi', sort: 'desc' } },
  },
  lines: {
    type: 'timeseries',
    defaults: { min: 0, custom: { drawStyle: 'line' } },
    options: { tooltip: { mode: 'multi', sort: 'desc' } },
  },
};

export function dashboard(): object {
  return {
    uid: 'klogtrace',
    title: 'klogtrace',
    description: 'Incidents of the Kubernetes control plane, from its logs.',
    tags: ['kubernetes', 'klogtrace'],
    schemaVersion: 39,
    editable: true,
    graphTooltip: SHARED_CROSSHAIR,
    time: { from: 'now-6h', to: 'now' },
    refresh: '1m',
    templating: {
      list: [
        { name: 'datasource', label: 'Data source', type: 'datasource', query: 'prometheus' },
        {
          name: 'node',
          label: 'Node',
          type: 'query',
          datasource,
          query: 'label_values(klogtrace_bytes_behind, node)',
          refresh: ON_TIME_RANGE_CHANGE,
          multi: true,
          includeAll: true,
          // It also matches where no scrape adds the label.
          allValue: '.*',
          current: { text: 'All', value: '$__all' },
        },
      ],
    },
    panels: layOut().map((panel, index) => ({ id: index + 1, ...panel })),
  };
}

/** Each row's heading, and its panels in pairs below it. */
function layOut(): object[] {
  const [w, h] = [GRID.width / 2, GRID.panelHeight];
  const placed: object[] = [];
  let top = 0;
  for (const [title, panels] of Object.entries(PANELS)) {
    placed.push({ type: 'row', title, collapsed: false, panels: [], gridPos: { x: 0, y: top, w: GRID.width, h: 1 } });
    for (const [index, panel] of panels.entries())
      placed.push({ ...modelOf(panel), gridPos: { x: (index % 2) * w, y: top + 1 + Math.floor(index / 2) * h, w, h } });
    top += 1 + Math.ceil(panels.length / 2) * h;
  }
  return placed;
}

function modelOf({ title, description, look, unit, queries }: Panel): object {
  const { type, defaults, options } = LOOKS[look];
  return {
    type,
    title,
    description,
    datasource,
    // The least $__interval: a step has several scrapes.
    interval: '1m',
    targets: Object.entries(queries).map(([legendFormat, expr], index) => ({
      refId: String.fromCharCode('A'.charCodeAt(0) + index),
      datasource,
      expr,
      legendFormat,
    })),
    fieldConfig: { defaults: { ...defaults, unit }, overrides: [] },
    options,
  };
}
