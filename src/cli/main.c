/* The origann command: chooses a subcommand and runs it. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "help.h"
#include "ranks.h"

const cli_command *const ori_commands[] = {
    &ori_train_command,  &ori_eval_command,      &ori_predict_command, &ori_info_command,
    &ori_import_command, &ori_reference_command, &ori_manual_command,  nullptr,
};

static void print_version(void) {
    printf("origann %s\n", nn_version());
    const char *const keys[] = {"kernels", "blas", "blas_kernels", "advice"};
    for (size_t i = 0; i < ORI_COUNT(keys); i++) {
        const char *value = nn_build_info(keys[i]);
        if (value && *value) {
            printf("%s: %s\n", keys[i], value);
        }
    }
}

/* Ranks other than 0 are quiet, and those on one machine divide its cores. */
static nn_status run_as_rank(const cli_command *command, cli_arguments arguments) {
    short_text threads = {};
    if (ori_get_ranks().threads && !ori_get_integer_option(&arguments, OPTION_THREADS)) {
        ori_append_text(&threads, "%zu", ori_get_ranks().threads);
        arguments.option[OPTION_THREADS] = threads.text;
    }
    if (ori_get_ranks().rank > 0) {
        arguments.option[OPTION_QUIET] = "";
    }
    return command->run(&arguments);
}

static nn_status run_command(const cli_command *command, int argc, char **argv) {
    cli_arguments arguments = {};
    nn_status status = ORI_NEW(arguments.operand, (size_t)argc);
    status = status ? status : ORI_NEW(arguments.occurrences, (size_t)argc);
    status =
        ori_log_failure(status ? status : ori_parse_arguments(command, argc, argv, &arguments));
    if (status) {
        ori_log_info("Try 'origann %s --help'.", command->name);
    } else if (!arguments.option[OPTION_HELP]) {
        status = run_as_rank(command, arguments);
    } else if (ori_get_ranks().rank == 0) {
        ori_print_help(command);
    }
    ori_free(arguments.occurrences);
    ori_free(arguments.operand);
    return status;
}

static nn_status dispatch_command(int argc, char **argv) {
    /* Only training is distributed among the ranks. */
    if (ori_get_ranks().rank > 0 && (argc < 2 || strcmp(argv[1], ori_train_command.name) != 0)) {
        return NN_OK;
    }
    if (argc < 2) {
        ori_print_overview(stderr);
        return ori_fail_silently(ORI_USAGE_ERROR);
    }
    const char *name = argv[1];
    for (size_t i = 0; ori_commands[i]; i++) {
        if (strcmp(name, ori_commands[i]->name) == 0) {
            return run_command(ori_commands[i], argc - 1, argv + 1);
        }
    }
    if (strcmp(name, "--version") == 0) {
        print_version();
    } else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 ||
               strcmp(name, "help") == 0) {
        ori_print_overview(stdout);
    } else {
        return ORI_FAIL(ORI_USAGE_ERROR, "there is no command '%s'; try 'origann --help'", name);
    }
    return NN_OK;
}

/* If several threads fault, the first one logs and exits while the others wait. */
static void handle_mapping_fault(int number, siginfo_t *fault, void *context) {
    static const char message[] =
        "origann: a data file was cut short, or its disk failed, while it was in use\n";
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    (void)context;
    if (fault->si_code != BUS_ADRERR) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    while (atomic_flag_test_and_set(&reported)) {
        pause();
    }
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

static int get_exit_status(nn_status status) {
    return status == NN_OK ? EXIT_SUCCESS : status == ORI_USAGE_ERROR ? 2 : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    /* Ctrl-C also ends tee in `origann train 2>&1 | tee log`; the model must still be saved. */
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stderr, nullptr, _IOLBF, BUFSIZ);
    ori_ranks_begin();
    struct sigaction bus_error = {.sa_sigaction = handle_mapping_fault, .sa_flags = SA_SIGINFO};
    sigemptyset(&bus_error.sa_mask);
    sigaction(SIGBUS, &bus_error, nullptr);
    nn_status status = ori_log_failure(dispatch_command(argc, argv));
    nn_status flush_status = ori_log_failure(ori_finish_output());
    return ori_ranks_end(get_exit_status(status ? status : flush_status));
}
