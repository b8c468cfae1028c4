import { atTargets, CONTAINERS, countTables, isMarkdown, isSubmit, isV2, tagged, withoutCode } from './card-tree.ts';
import { LIMITS } from './limits.ts';
import { ApiError, fail, isObject, words } from './util.ts';

const LAYOUT = 'direction padding horizontal_spacing horizontal_align vertical_spacing vertical_align';
const CONTROL = 'name required disabled disabled_tips behaviors value confirm';
const PICKER = `${CONTROL} type placeholder width options`;
/** Card 2.0 components: [required properties, other accepted properties]. null accepts any. */
const COMPONENTS = {
  markdown: ['content', 'text_align text_size icon i18n_content'],
  div: ['', 'text icon width fields extra text_size'],
  hr: ['', ''],
  img: [
    'img_key',
    'alt title corner_radius scale_type size transparent preview mode custom_width compact_width i18n_img_key',
  ],
  chart: ['chart_spec', 'aspect_ratio color_theme preview height'],
  table: ['columns rows', 'page_size row_height row_max_height header_style freeze_first_column'],
  column_set: ['columns', `${LAYOUT} flex_mode background_style action`],
  column: ['', `${LAYOUT} elements width weight background_style action`],
  collapsible_panel: ['header', `${LAYOUT} elements expanded background_color border`],
  form: ['name elements', LAYOUT],
  button: [
    '',
    `${CONTROL} type size width text icon hover_tips form_action_type action_type url multi_url complex_interaction`,
  ],
  input: [
    '',
    `${CONTROL} placeholder default_value width max_length input_type show_icon rows auto_resize max_rows label label_position`,
  ],
  select_static: ['', `${PICKER} initial_option initial_index`],
  multi_select_static: ['', `${PICKER} selected_values`],
  checker: ['', `${CONTROL} checked text overall_checkable button_area checked_style padding hover_tips`],
  ...Object.fromEntries(
    words(`interactive_container overflow select_person multi_select_person select_img date_picker
    picker_time picker_datetime person person_list img_combination audio`).map((tag) => [tag, ['', null]]),
  ),
};

/** Returns the first reason the platform would refuse this card, as { code, msg }, or null. */
export function checkCard(card, { limits = LIMITS, hasImage = (key) => /^img_/.test(key), hasUser = () => true } = {}) {
  const malformed = (why) => fail(200621, `parse card json err, ${why}`);
  const checkList = (list, path, parents) => {
    if (list !== undefined && !Array.isArray(list)) malformed(`expected an array, path: ${path}`);
    list?.forEach((node, index) => {
      const here = `${path} -> [${index}](tag: ${node?.tag})`;
      if (node?.tag === 'action' || node?.tag === 'note') {
        fail(
          200861,
          `cards of schema V2 no longer support this capability; ErrorValue: unsupported tag ${node.tag}; ErrPath: ${here}`,
        );
      }
      const [required, optional] = COMPONENTS[node?.tag] ?? malformed(`unknown tag, path: ${here}`);
      for (const key of words(required)) if (key && node[key] == null) malformed(`missing ${key}, path: ${here}`);
      if (optional !== null && limits.unknownProperties) {
        const known = words(`tag element_id margin fallback ${required} ${optional}`);
        for (const key of Object.keys(node))
          if (!known.includes(key)) malformed(`unknown property, property: ${key}, path: ${here}`);
      }
      const inner = [...parents, node];
      // GUESS: the next three rules are documented, their sub-codes are not.
      if (inner.filter((n) => CONTAINERS.has(n.tag)).length > limits.nesting)
        fail(11310, `containers nested too deep; ErrPath: ${here}`);
      if (parents.length && (node.tag === 'form' || node.tag === 'table'))
        malformed(`${node.tag} is only allowed at the top level, path: ${here}`);
      if ((node.tag === 'column') !== (parents.at(-1)?.tag === 'column_set'))
        malformed(`column_set holds columns only, path: ${here}`);
      if (node.max_length > 1000) fail(11310, 'max_length exceed the default maximum 1000');
      if (node.tag === 'form' && ![...tagged(node)].some((t) => isSubmit(t.node))) {
        fail(300123, 'there is no submit button in the form container, at least one');
      }
      if (node.tag !== 'table') checkList(node.columns ?? node.elements, `${here} -> elements`, inner);
    });
  };
  try {
    if (!isObject(card)) malformed('not an object');
    const all = [...tagged(card)];
    if (isV2(card)) {
      const stray = Object.keys(card).find(
        (key) => !words('schema config card_link header i18n_header body fallback').includes(key),
      );
      if (stray) malformed(`unknown property, property: ${stray}, path: ROOT`);
      if (card.config?.update_multi === false) fail(300302, 'update_multi property is false');
      if (card.header && !card.header.title) malformed('missing title, path: ROOT -> header');
      checkList(card.body?.elements, 'ROOT -> body -> elements', []);
      if (all.length > limits.elements) fail(11310, 'element exceeds the limit');
      const ids = all.map((t) => t.node.element_id).filter(Boolean);
      const badId = ids.find((id, i) => !/^[A-Za-z]\w{0,19}$/.test(id) || ids.indexOf(id) !== i);
      if (badId) fail(300301, `duplicate or malformed element_id; ErrorValue: ${badId}`);
      const names = all
        .filter((t) => [t.node, ...t.parents].some((n) => n.tag === 'form'))
        .map((t) => t.node.name)
        .filter(Boolean);
      const twice = names.find((name, i) => names.indexOf(name) !== i);
      if (twice) fail(11310, `name(${twice}) duplicate`); // GUESS: sub-code
    }
    let tables = 0;
    for (const { node } of all) {
      const prose = isMarkdown(node) ? withoutCode(node.content) : '';
      const own = node.tag === 'table' ? 1 : isV2(card) ? countTables(prose) : 0;
      tables += own;
      if (own > limits.tablesPerMarkdown || tables > limits.tablesPerCard)
        fail(11310, 'card table number over limit; ErrorValue: table');
      const keys = [...prose.matchAll(/(?<!\\)!\[[^\]]*\]\(([^)\s]*)[^)]*\)/g)].map((m) => m[1]);
      if (node.tag === 'img' || node.tag === 'custom_icon') keys.push(node.img_key);
      for (const key of keys)
        if (!hasImage(key)) fail(200570, `card contains invalid image keys; ErrorValue: image key ${key}`);
      for (const id of atTargets(prose))
        if (!hasUser(id)) fail(100290, `There is an invalid user resource(at/person) in your card; ErrorValue: ${id}`);
    }
    return null;
  } catch (error) {
    if (error instanceof ApiError) return { code: error.code, msg: error.message };
    throw error;
  }
}
