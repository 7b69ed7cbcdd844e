/* The confusion matrix, and the metrics of each class. */
#include <math.h>
#include <string.h>

#include "evaluation_sample.h"
#include "page.h"

enum {
    MAX_SHOWN = 20,
    MAX_IN_MATRIX = 2000, /* the whole matrix is in memory */
    MAX_CONFUSIONS = 15,
    MAX_IN_PART = 12, /* of a matrix that is too large to show */
    FEW_CLASSES = 4,
    MANY_CLASSES = 12
};

typedef struct confusion_summary {
    size_t classes;
    double *counts; /* classes x classes, or nullptr if there is no matrix */
    size_t shown[MAX_SHOWN];
    size_t shown_count;
    scored_index
        largest[MAX_CONFUSIONS + 1]; /* cells off the diagonal; the last is scratch space */
} confusion_summary;

static double count_class_rows(const confusion_summary *confusion, size_t class) {
    double rows = 0;
    for (size_t i = 0; i < confusion->classes; i++) {
        rows += confusion->counts[class * confusion->classes + i];
    }
    return rows;
}

static bool has_outputs_for_classes(const evaluation_sample *sample) {
    return nn_encoder_targets(sample->input->encoder) > 1;
}

static void print_class(FILE *page, const evaluation_sample *sample, size_t class) {
    if (has_outputs_for_classes(sample)) {
        ori_page_output(page, sample, class);
    } else {
        ori_page_name(page, nn_model_class_name(sample->model, class));
    }
}

/* Every class in its order or, of too many, those with the lowest F1. */
static nn_status choose_classes(const evaluation_sample *sample, confusion_summary *confusion) {
    scored_index *order;
    ORI_TRY(ORI_NEW(order, confusion->classes));
    for (size_t i = 0; i < confusion->classes; i++) {
        bool occurs = !isnan(ori_get_metric_at(sample, "recall", i));
        order[i] = (scored_index){occurs ? -ori_get_metric_at(sample, "f1", i) : -INFINITY, i};
    }
    if (confusion->classes > MAX_SHOWN) {
        ori_sort_by_score(order, confusion->classes);
    }
    confusion->shown_count = ori_min(confusion->classes, MAX_SHOWN);
    for (size_t i = 0; i < confusion->shown_count; i++) {
        confusion->shown[i] = order[i].index;
    }
    ori_free(order);
    return NN_OK;
}

static void print_cell(FILE *page, double count, double rows, bool is_correct) {
    if (count == 0) {
        fputs("<td></td>", page);
        return;
    }
    fprintf(page, "<td style=\"background:rgba(var(--%s),%.2f)\">", is_correct ? "good" : "bad",
            0.1 + 0.55 * sqrt(count / rows));
    ori_page_number(page, count);
    fputs("</td>", page);
}

static void print_matrix(FILE *page, const evaluation_sample *sample,
                         const confusion_summary *confusion) {
    bool few = confusion->classes <= FEW_CLASSES;
    bool partial = confusion->shown_count < confusion->classes;
    bool rotated = partial;
    for (size_t i = 0; i < confusion->shown_count; i++) {
        rotated |= !few && strlen(nn_model_class_name(sample->model, confusion->shown[i])) > 3;
    }
    fputs("<section id=\"confusion\"><h2>Confusion matrix</h2>\n"
          "<p>Each row is an actual class, and each column a predicted one.",
          page);
    if (partial) {
        fprintf(page, " These are the %zu most confused of %s classes.", confusion->shown_count,
                ori_format_count(confusion->classes).text);
    }
    fputs("</p>\n", page);
    char style[32];
    snprintf(style, sizeof style, "matrix%s%s",
             few                                  ? " few"
             : confusion->classes >= MANY_CLASSES ? " many"
                                                  : "",
             rotated ? " turned" : "");
    ori_page_begin_table(page, style);
    fputs("<tr><th></th>", page);
    for (size_t i = 0; i < confusion->shown_count; i++) {
        fputs("<th scope=\"col\">", page);
        print_class(page, sample, confusion->shown[i]);
        fputs("</th>", page);
    }
    fputs(partial ? "<th scope=\"col\"><bdi><i>all others</i></bdi></th></tr>\n" : "</tr>\n", page);
    for (size_t i = 0; i < confusion->shown_count; i++) {
        const double *counts = confusion->counts + confusion->shown[i] * confusion->classes;
        double rows = count_class_rows(confusion, confusion->shown[i]);
        double others = rows;
        fputs("<tr><th scope=\"row\">", page);
        print_class(page, sample, confusion->shown[i]);
        fputs("</th>", page);
        for (size_t k = 0; k < confusion->shown_count; k++) {
            print_cell(page, counts[confusion->shown[k]], rows, i == k);
            others -= counts[confusion->shown[k]];
        }
        if (partial) {
            print_cell(page, others > 1e-9 * rows ? others : 0, rows, false);
        }
        fputs("</tr>\n", page);
    }
    ori_page_end_table(page);
    fputs("</section>\n", page);
}

static void show_class(confusion_summary *confusion, size_t class) {
    for (size_t i = 0; i < confusion->shown_count; i++) {
        if (confusion->shown[i] == class) {
            return;
        }
    }
    confusion->shown[confusion->shown_count++] = class;
}

/* Finds the largest cells off the diagonal, and shows the classes that meet in them. */
static void choose_confused(confusion_summary *confusion) {
    scored_index *largest = confusion->largest;
    for (size_t cell = 0; cell < confusion->classes * confusion->classes; cell++) {
        if (cell % (confusion->classes + 1) &&
            confusion->counts[cell] > largest[MAX_CONFUSIONS - 1].score) {
            largest[MAX_CONFUSIONS] = (scored_index){confusion->counts[cell], cell};
            ori_sort_by_score(largest, ORI_COUNT(confusion->largest));
        }
    }
    for (size_t i = 0;
         i < MAX_CONFUSIONS && largest[i].score > 0 && confusion->shown_count + 2 <= MAX_IN_PART;
         i++) {
        show_class(confusion, largest[i].index / confusion->classes);
        show_class(confusion, largest[i].index % confusion->classes);
    }
}

static void print_confusions(FILE *page, const evaluation_sample *sample,
                             const confusion_summary *confusion) {
    const scored_index *largest = confusion->largest;
    fputs("<section id=\"confusions\"><h2>Commonest confusions</h2>\n<p>Among all classes.</p>\n",
          page);
    ori_page_begin_table(page, "confusions");
    fputs("<tr><th class=\"text\">Actual</th><th class=\"text\">Predicted</th><th>Rows</th></tr>\n",
          page);
    for (size_t i = 0; i < MAX_CONFUSIONS && largest[i].score > 0; i++) {
        fputs("<tr><td class=\"text\">", page);
        print_class(page, sample, largest[i].index / confusion->classes);
        fputs("</td><td class=\"text\">", page);
        print_class(page, sample, largest[i].index % confusion->classes);
        fputs("</td>", page);
        ori_page_number_cell(page, largest[i].score);
        fputs("</tr>\n", page);
    }
    ori_page_end_table(page);
    fputs("</section>\n", page);
}

static void print_class_metrics(FILE *page, const evaluation_sample *sample,
                                const confusion_summary *confusion) {
    fputs("<section id=\"classes\"><h2>", page);
    if (confusion->shown_count < confusion->classes) {
        fprintf(page, "The %zu weakest classes", confusion->shown_count);
    } else {
        fputs("Each class", page);
    }
    fputs("</h2>\n<p>Precision is how often that prediction is correct, and recall how many of the "
          "class's rows get it.</p>\n",
          page);
    ori_page_begin_table(page, "classes");
    fprintf(
        page,
        "<tr><th class=\"text\">Class</th>%s<th>Precision</th><th>Recall</th><th>F1</th></tr>\n",
        confusion->counts ? "<th>Rows</th>" : "");
    for (size_t i = 0; i < confusion->shown_count; i++) {
        size_t class = confusion->shown[i];
        fputs("<tr><td class=\"text\">", page);
        print_class(page, sample, class);
        fputs("</td>", page);
        if (confusion->counts) {
            ori_page_number_cell(page, count_class_rows(confusion, class));
        }
        ori_page_percent_cell(page, ori_get_metric_at(sample, "precision", class));
        ori_page_percent_cell(page, ori_get_metric_at(sample, "recall", class));
        ori_page_percent_cell(page, ori_get_metric_at(sample, "f1", class));
        fputs("</tr>\n", page);
    }
    ori_page_end_table(page);
    fputs("</section>\n", page);
}

static nn_status print_sections(FILE *page, const evaluation_sample *sample,
                                confusion_summary *confusion) {
    if (confusion->counts && confusion->classes > MAX_SHOWN) {
        choose_confused(confusion);
        if (confusion->shown_count) {
            print_matrix(page, sample, confusion);
            print_confusions(page, sample, confusion);
        }
    }
    ORI_TRY(choose_classes(sample, confusion));
    if (confusion->counts && confusion->classes <= MAX_SHOWN) {
        print_matrix(page, sample, confusion);
    }
    print_class_metrics(page, sample, confusion);
    return NN_OK;
}

nn_status ori_report_classes(FILE *page, const evaluation_sample *sample) {
    confusion_summary confusion = {nn_model_classes(sample->model)};
    if (confusion.classes == 0) {
        return NN_OK;
    }
    if (confusion.classes <= MAX_IN_MATRIX) {
        size_t cells = confusion.classes * confusion.classes;
        ORI_TRY(ORI_NEW(confusion.counts, cells));
        /* Multi-label rows have no matrix. */
        if (nn_metrics_get_confusion(sample->metrics, confusion.counts, cells) != NN_OK) {
            ori_free(confusion.counts);
            confusion.counts = nullptr;
        }
    }
    nn_status status = print_sections(page, sample, &confusion);
    ori_free(confusion.counts);
    return status;
}
