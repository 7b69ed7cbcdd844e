#include "page.h"

#include <math.h>
#include <string.h>

#include "output.h"

enum {
    MAX_CHARACTERS = 120
};

static const char *const style_sheet[] = {
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1c2330;--soft:#5b6576;"
    "--rule:#e1e4ea;--first:#2563c9;--second:#c2500a;--good:37,99,201;--bad:217,95,20}",
    "@media(prefers-color-scheme:dark){:root{--page:#12151b;--card:#1b2029;--ink:#e6e9ef;"
    "--soft:#9ba5b5;--rule:#313846;--first:#74a9ff;--second:#ffa057;--good:66,133,244}}",
    "*{box-sizing:border-box}",
    "body{margin:0 auto;padding:1.5rem 1rem;max-width:68rem;background:var(--page);"
    "color:var(--ink);font:15px/1.45 system-ui,sans-serif}",
    "h1{margin:0;font-size:1.6rem}h2{margin:0;font-size:1.1rem}",
    "h3{margin:1rem 0 .3rem;font-size:.95rem}",
    "h1,h3,p,figcaption{overflow-wrap:anywhere}",
    "p{margin:.2rem 0 .8rem;color:var(--soft)}footer p{margin-top:1rem}",
    "main{display:flex;flex-wrap:wrap;gap:1rem}",
    "section,.figures div{background:var(--card);border:1px solid var(--rule);"
    "border-radius:10px}",
    "section{flex:1 1 26rem;min-width:0;padding:1rem}section.wide{flex-basis:100%}",
    ".figures{display:flex;flex-wrap:wrap;gap:.6rem;"
    "margin:1rem 0}.figures div{flex:1 1 6rem;padding:.6rem .8rem}",
    "dt{color:var(--soft);font-size:.85rem}dd{margin:0;font-size:1.3rem;font-weight:600}",
    ".pair{display:flex;flex-wrap:wrap;gap:0 2rem}.pair>*{flex:1 1 20rem;min-width:0}",
    ".scroll{overflow-x:auto}",
    "table{border-collapse:collapse;width:100%;font-size:.88rem;"
    "font-variant-numeric:tabular-nums}",
    "th,td{padding:.25rem .55rem;border-bottom:1px solid var(--rule);text-align:right;"
    "white-space:nowrap}",
    "th{color:var(--soft);font-weight:500}.text{text-align:left}",
    "td bdi,th bdi{display:inline-block;max-width:min(14rem,34vw);overflow:hidden;"
    "text-overflow:ellipsis;vertical-align:bottom}",
    "td.spec{width:100%;min-width:11rem;white-space:normal;text-align:left}",
    ".wrong{color:var(--second);font-weight:600}",
    ".layers{max-width:40rem}.matrix{width:auto;margin:auto}.matrix th{border:0}",
    ".matrix td{min-width:2.4em;height:2.4em;padding:0 .2em;text-align:center;"
    "border:1px solid var(--rule)}",
    ".matrix.few td{min-width:5em;height:3.6em}.matrix.many{font-size:.72rem}",
    ".matrix tr:first-child th{padding:.3em 0;text-align:center;vertical-align:bottom}",
    ".matrix.few tr:first-child bdi{max-width:6em}",
    ".matrix.turned tr:first-child bdi{writing-mode:vertical-rl;rotate:180deg;max-height:8rem}",
    ".bars td{border:0}.bars .bar{width:100%;min-width:4rem}",
    ".bar div{height:.8rem;border-radius:2px;background:var(--first)}",
    ".gallery{display:grid;grid-template-columns:repeat(auto-fill,minmax(6.5rem,1fr));gap:.8rem}",
    "figure{margin:0}figcaption{font-size:.8rem;color:var(--soft)}",
    "img{display:block;width:100%;aspect-ratio:1;object-fit:contain;image-rendering:pixelated}",
    "svg{display:block;width:100%;max-width:34rem;margin:auto}svg.map{max-width:17rem}",
    "svg text{fill:var(--soft);font-size:12px;text-anchor:middle}svg .end{text-anchor:end}",
    "@media(max-width:30rem){svg text{font-size:14px}th,td{padding:.25rem .3rem}}",
    ".grid{stroke:var(--rule)}.guide{stroke:var(--soft);stroke-dasharray:4 4}",
    ".first{stroke:var(--first);color:var(--first)}",
    ".second{stroke:var(--second);color:var(--second)}",
    "path{fill:none;stroke-linecap:round;stroke-linejoin:round}.curve{stroke-width:2}",
    ".dots line{stroke-width:5;stroke-linecap:round;stroke-opacity:.45}",
    ".map rect{fill:var(--first)}.map .ground{fill:var(--page)}",
};

void ori_page_begin(FILE *page, const char *title) {
    fputs("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          page);
    ori_page_text(page, title);
    fputs("</title>\n<style>\n", page);
    for (size_t i = 0; i < ORI_COUNT(style_sheet); i++) {
        fprintf(page, "%s\n", style_sheet[i]);
    }
    fputs("</style>\n</head>\n<body>\n", page);
}

void ori_page_end(FILE *page) {
    fprintf(page, "<footer><p>Made by origann %s.</p></footer>\n</body>\n</html>\n", nn_version());
}

void ori_page_text(FILE *page, const char *text) {
    for (size_t characters = 0; *text;) {
        characters += ori_starts_character(*text);
        if (characters > MAX_CHARACTERS) {
            fputs("&hellip;", page);
            return;
        }
        if (strchr("&<>\"'", *text)) {
            fprintf(page, "&#%d;", *text++);
        } else {
            text = ori_put_printable_character(text, page);
        }
    }
}

void ori_page_name(FILE *page, const char *text) {
    fputs("<bdi title=\"", page);
    ori_page_text(page, text);
    fputs("\">", page);
    ori_page_text(page, text);
    fputs("</bdi>", page);
}

void ori_page_number(FILE *page, double value) {
    if (isnan(value)) {
        fputs("&ndash;", page);
    } else if (fabs(value) >= 1000 && fabs(value) < 1e15) {
        fprintf(page, "%s%s", value < 0 ? "-" : "",
                ori_format_count((size_t)round(fabs(value))).text);
    } else {
        fprintf(page, "%.4g", value);
    }
}

void ori_page_percent(FILE *page, double fraction) {
    if (isnan(fraction)) {
        ori_page_number(page, fraction);
    } else {
        fprintf(page, "%.1f%%", 100 * fraction);
    }
}

void ori_page_number_cell(FILE *page, double value) {
    fputs("<td>", page);
    ori_page_number(page, value);
    fputs("</td>", page);
}

void ori_page_percent_cell(FILE *page, double fraction) {
    fputs("<td>", page);
    ori_page_percent(page, fraction);
    fputs("</td>", page);
}

void ori_page_begin_table(FILE *page, const char *style) {
    fprintf(page, "<div class=\"scroll\"><table class=\"%s\">\n", style);
}

void ori_page_end_table(FILE *page) {
    fputs("</table></div>\n", page);
}
