/* CALL(Python's name, the result's type, the C expression, the arguments' types).
 * An argument that the header does not take as const must be marked MUTABLE. */

CALL(version, TEXT, RETURN_VALUE(text, nn_version()), NONE)
CALL(build_info, TEXT, RETURN_VALUE(text, nn_build_info(STRING(0))), TEXT)
CALL(catalog, BYTES, nn_catalog(BYTES_RESULT), NONE)

/* Models */
CALL(model_create, MODEL, nn_model_create(STRING(0), NUMBER(1), &out->model), TEXT, INTEGER)
CALL(model_create_for, MODEL, nn_model_create_for(HANDLE(0), STRING(1), NUMBER(2), &out->model),
     DATASET, TEXT, INTEGER)
CALL(model_clone, MODEL, nn_model_clone(HANDLE(0), &out->model), MODEL)
CALL(model_take, MODEL, nn_model_take(HANDLE(0), NUMBER(1), STRING(2), NUMBER(3), &out->model),
     MODEL, INTEGER, TEXT, INTEGER)
CALL(model_match_head, INTEGER, match_head(in, &out->integer), MODEL, DATASET, INTEGER)
CALL(model_replace_head, MODEL,
     nn_model_replace_head(HANDLE(0), HANDLE(1), (nn_task)NUMBER(2), NUMBER(3), nullptr,
                           &out->model),
     MODEL, DATASET, INTEGER, INTEGER)
CALL(spec_has_hidden_layer, INTEGER, find_hidden_layer(STRING(0), &out->integer), TEXT)
CALL(model_load, MODEL, nn_model_load(STRING(0), &out->model), TEXT)
CALL(model_load_memory, MODEL, nn_model_load_memory(LIST(0), &out->model), BYTES)
CALL(model_import, MODEL, nn_model_import(STRING(0), STRING(1), &out->model), TEXT, TEXT)
CALL(model_import_memory, MODEL, nn_model_import_memory(LIST(0), STRING(1), &out->model),
     BYTES, TEXT)
CALL(model_save, NONE, nn_model_save(HANDLE(0), STRING(1)), MODEL, TEXT)
CALL(model_save_memory, BYTES, nn_model_save_memory(HANDLE(0), BYTES_RESULT), MODEL)
CALL(model_describe, BYTES, nn_model_describe(HANDLE(0), BYTES_RESULT), MODEL)
CALL(model_describe_file, BYTES, nn_model_describe_file(STRING(0), BYTES_RESULT), TEXT)
CALL(model_spec, TEXT, RETURN_VALUE(text, nn_model_spec(HANDLE(0))), MODEL)
CALL(model_get_default_loss, TEXT, RETURN_VALUE(text, nn_model_get_default_loss(HANDLE(0))), MODEL)
CALL(model_task, INTEGER, RETURN_VALUE(integer, nn_model_task(HANDLE(0))), MODEL)
CALL(model_encoding, TEXT, RETURN_VALUE(text, nn_model_encoding(HANDLE(0))), MODEL)
CALL(model_classes, INTEGER, RETURN_VALUE(integer, nn_model_classes(HANDLE(0))), MODEL)
CALL(model_class_name, TEXT, RETURN_VALUE(text, nn_model_class_name(HANDLE(0), NUMBER(1))),
     MODEL, INTEGER)
CALL(model_set_class_names, NONE, nn_model_set_class_names(HANDLE(0), LIST(1)),
     MODEL | MUTABLE, STRINGS)
CALL(model_is_multilabel, INTEGER, RETURN_VALUE(integer, nn_model_is_multilabel(HANDLE(0)) != 0),
     MODEL)
CALL(model_set_multilabel, NONE, nn_model_set_multilabel(HANDLE(0), NUMBER(1) != 0),
     MODEL | MUTABLE, INTEGER)
CALL(model_threshold, REAL, RETURN_VALUE(real, nn_model_threshold(HANDLE(0))), MODEL)
CALL(model_set_threshold, NONE, nn_model_set_threshold(HANDLE(0), in[1].real),
     MODEL | MUTABLE, REAL)
CALL(model_tensor_count, INTEGER,
     RETURN_VALUE(integer, nn_model_tensor_count(HANDLE(0), (nn_side)NUMBER(1))), MODEL, INTEGER)
CALL(model_tensor_name, TEXT,
     RETURN_VALUE(text, nn_model_tensor_name(HANDLE(0), (nn_side)NUMBER(1), NUMBER(2))),
     MODEL, INTEGER, INTEGER)
CALL(model_tensor_rank, INTEGER,
     RETURN_VALUE(integer, nn_model_tensor_rank(HANDLE(0), (nn_side)NUMBER(1), NUMBER(2))),
     MODEL, INTEGER, INTEGER)
CALL(model_tensor_size, INTEGER,
     RETURN_VALUE(integer,
                  nn_model_tensor_size(HANDLE(0), (nn_side)NUMBER(1), NUMBER(2), NUMBER(3))),
     MODEL, INTEGER, INTEGER, INTEGER)
CALL(model_choose_batch_size, INTEGER,
     RETURN_VALUE(integer, nn_model_choose_batch_size(HANDLE(0), NUMBER(1))), MODEL, INTEGER)
CALL(model_layers, INTEGER, RETURN_VALUE(integer, nn_model_layers(HANDLE(0))), MODEL)
CALL(model_layer_spec, TEXT, RETURN_VALUE(text, nn_model_layer_spec(HANDLE(0), NUMBER(1))),
     MODEL, INTEGER)
CALL(model_layer_rank, INTEGER, RETURN_VALUE(integer, nn_model_layer_rank(HANDLE(0), NUMBER(1))),
     MODEL, INTEGER)
CALL(model_layer_size, INTEGER,
     RETURN_VALUE(integer, nn_model_layer_size(HANDLE(0), NUMBER(1), NUMBER(2))),
     MODEL, INTEGER, INTEGER)
CALL(model_layer_weights, INTEGER,
     RETURN_VALUE(integer, nn_model_layer_weights(HANDLE(0), NUMBER(1))), MODEL, INTEGER)
CALL(model_is_frozen, INTEGER, RETURN_VALUE(integer, nn_model_is_frozen(HANDLE(0), NUMBER(1)) != 0),
     MODEL, INTEGER)
CALL(model_set_frozen, NONE, nn_model_set_frozen(HANDLE(0), NUMBER(1), NUMBER(2) != 0),
     MODEL | MUTABLE, INTEGER, INTEGER)
CALL(model_rate_multiplier, REAL,
     RETURN_VALUE(real, nn_model_rate_multiplier(HANDLE(0), NUMBER(1))), MODEL, INTEGER)
CALL(model_set_rate_multiplier, NONE,
     nn_model_set_rate_multiplier(HANDLE(0), NUMBER(1), in[2].real), MODEL | MUTABLE, INTEGER, REAL)
CALL(model_blend_parameters, NONE, nn_model_blend_parameters(HANDLE(0), HANDLE(1), in[2].real),
     MODEL | MUTABLE, MODEL, REAL)
CALL(model_parameters, INTEGER, RETURN_VALUE(integer, nn_model_parameters(HANDLE(0))), MODEL)
CALL(model_parameter_name, TEXT, RETURN_VALUE(text, nn_model_parameter_name(HANDLE(0), NUMBER(1))),
     MODEL, INTEGER)
CALL(model_parameter_values, INTEGER,
     RETURN_VALUE(integer, nn_model_parameter_values(HANDLE(0), STRING(1))), MODEL, TEXT)
CALL(model_parameter_rank, INTEGER,
     RETURN_VALUE(integer, nn_model_parameter_rank(HANDLE(0), STRING(1))), MODEL, TEXT)
CALL(model_parameter_size, INTEGER,
     RETURN_VALUE(integer, nn_model_parameter_size(HANDLE(0), STRING(1), NUMBER(2))),
     MODEL, TEXT, INTEGER)
CALL(model_get_parameter, NONE, nn_model_get_parameter(HANDLE(0), STRING(1), LIST(2)),
     MODEL, TEXT, FLOATS | MUTABLE)
CALL(model_set_parameter, NONE, nn_model_set_parameter(HANDLE(0), STRING(1), LIST(2)),
     MODEL | MUTABLE, TEXT, FLOATS)
CALL(model_get_scaling, NONE,
     IF_SAME_LENGTH(2, 3, nn_model_get_scaling(HANDLE(0), (nn_side)NUMBER(1), DATA(2), LIST(3))),
     MODEL, INTEGER, DOUBLES | MUTABLE, DOUBLES | MUTABLE)
CALL(model_set_scaling, NONE,
     IF_SAME_LENGTH(2, 3, nn_model_set_scaling(HANDLE(0), (nn_side)NUMBER(1), DATA(2), LIST(3))),
     MODEL | MUTABLE, INTEGER, DOUBLES, DOUBLES)
CALL(model_get_input_bounds, NONE,
     IF_SAME_LENGTH(1, 2, nn_model_get_input_bounds(HANDLE(0), DATA(1), LIST(2))),
     MODEL, DOUBLES | MUTABLE, DOUBLES | MUTABLE)
CALL(model_set_input_bounds, NONE,
     IF_SAME_LENGTH(1, 2, nn_model_set_input_bounds(HANDLE(0), DATA(1), LIST(2))),
     MODEL | MUTABLE, DOUBLES, DOUBLES)
CALL(model_set_encoding, NONE, nn_model_set_encoding(HANDLE(0), STRING(1)), MODEL | MUTABLE, TEXT)
CALL(model_decide, NONE, decide_rows(HANDLE(0), &in[1], &in[2]),
     MODEL, FLOAT_ROWS, SIZES | MUTABLE)
CALL(predict_unencoded, INTEGER, predict_unencoded(in, &out->integer),
     MODEL, FLOAT_ROWS, FLOATS | MUTABLE)

/* Contexts */
CALL(context_create, CONTEXT, nn_context_create(HANDLE(0), STRING(1), &out->context), MODEL, TEXT)
CALL(context_forward, NONE, run_forward_pass(in),
     CONTEXT | MUTABLE, FLOAT_ROWS, SIZES, FLOATS | MUTABLE)
CALL(context_set_input, NONE, set_input(in), CONTEXT | MUTABLE, TEXT, TENSOR, SIZES)
CALL(context_run, NONE, nn_context_run(HANDLE(0)), CONTEXT | MUTABLE)
CALL(context_get_tensor_shape, INTEGER,
     nn_context_get_tensor_shape(HANDLE(0), STRING(1), LIST(2), &out->integer),
     CONTEXT, TEXT, SIZES | MUTABLE)
CALL(context_get_tensor, NONE,
     nn_context_get_tensor(HANDLE(0), STRING(1), DATA(2), in[2].type, in[2].count),
     CONTEXT | MUTABLE, TEXT, TENSOR | MUTABLE)
CALL(context_predict, NONE, nn_context_predict(HANDLE(0), MATRIX(1), LIST(2)),
     CONTEXT | MUTABLE, FLOAT_ROWS, FLOATS | MUTABLE)
CALL(context_predict_dataset, NONE, nn_context_predict_dataset(HANDLE(0), HANDLE(1), LIST(2)),
     CONTEXT | MUTABLE, DATASET, DOUBLES | MUTABLE)
CALL(context_reset_streams, NONE, nn_context_reset_streams(HANDLE(0), NUMBER(1), NUMBER(2)),
     CONTEXT | MUTABLE, INTEGER, INTEGER)
CALL(context_get_layer_output, NONE, nn_context_get_layer_output(HANDLE(0), NUMBER(1), LIST(2)),
     CONTEXT | MUTABLE, INTEGER, FLOATS | MUTABLE)
CALL(context_set_row_weights, NONE, nn_context_set_row_weights(HANDLE(0), LIST(1)),
     CONTEXT | MUTABLE, FLOATS)
CALL(context_set_tensor_gradient, NONE,
     nn_context_set_tensor_gradient(HANDLE(0), STRING(1), LIST(2)), CONTEXT | MUTABLE, TEXT, FLOATS)
CALL(context_set_logit_gradient, NONE, nn_context_set_logit_gradient(HANDLE(0), MATRIX(1)),
     CONTEXT | MUTABLE, FLOAT_ROWS)
CALL(context_backward, NONE, nn_backward(HANDLE(0)), CONTEXT | MUTABLE)
CALL(context_get_tensor_gradient, NONE,
     nn_context_get_tensor_gradient(HANDLE(0), STRING(1), LIST(2)),
     CONTEXT | MUTABLE, TEXT, FLOATS | MUTABLE)
CALL(context_get_gradient, NONE, nn_context_get_gradient(HANDLE(0), STRING(1), LIST(2)),
     CONTEXT | MUTABLE, TEXT, FLOATS | MUTABLE)
CALL(context_set_gradient, NONE, nn_context_set_gradient(HANDLE(0), STRING(1), LIST(2)),
     CONTEXT | MUTABLE, TEXT, FLOATS)
CALL(context_clear_gradients, NONE, nn_context_clear_gradients(HANDLE(0)), CONTEXT | MUTABLE)

/* Losses and optimizers */
CALL(loss_create, LOSS, nn_loss_create(STRING(0), &out->loss), TEXT)
CALL(loss_set_class_weights, NONE, nn_loss_set_class_weights(HANDLE(0), LIST(1)),
     LOSS | MUTABLE, FLOATS)
CALL(loss_compute, REAL,
     nn_loss_compute(HANDLE(0), HANDLE(1), STRING(2), DATA(3), in[3].type, in[3].count, in[4].real,
                     &out->real),
     LOSS, CONTEXT | MUTABLE, TEXT, TENSOR, REAL)
CALL(optimizer_create, OPTIMIZER, nn_optimizer_create(HANDLE(0), STRING(1), &out->optimizer),
     MODEL | MUTABLE, TEXT)
CALL(optimizer_load, OPTIMIZER, nn_optimizer_load(HANDLE(0), STRING(1), &out->optimizer),
     MODEL | MUTABLE, TEXT)
CALL(optimizer_load_memory, OPTIMIZER,
     nn_optimizer_load_memory(HANDLE(0), LIST(1), &out->optimizer), MODEL | MUTABLE, BYTES)
CALL(optimizer_save, NONE, nn_optimizer_save(HANDLE(0), STRING(1)), OPTIMIZER, TEXT)
CALL(optimizer_save_memory, BYTES, nn_optimizer_save_memory(HANDLE(0), BYTES_RESULT), OPTIMIZER)
CALL(optimizer_step, NONE, nn_step(HANDLE(0), HANDLE(1)),
     OPTIMIZER | MUTABLE | TRAINS, CONTEXT | MUTABLE)
CALL(optimizer_get, REAL, nn_optimizer_get(HANDLE(0), STRING(1), &out->real), OPTIMIZER, TEXT)
CALL(optimizer_set, NONE, nn_optimizer_set(HANDLE(0), STRING(1), in[2].real),
     OPTIMIZER | MUTABLE, TEXT, REAL)

/* Trainers and metrics. training.c has the run. */
CALL(trainer_create, TRAINER,
     nn_trainer_create(HANDLE(0), HANDLE(1), HANDLE(2), STRING(3), &out->trainer),
     MODEL | MUTABLE, DATASET | RETAINED, DATASET | RETAINED, TEXT)
/* The new trainer has a copy of the model, so it must not take its lock from a first argument. */
CALL(trainer_create_holdout, TRAINER,
     nn_trainer_create_holdout(HANDLE(1), HANDLE(2), STRING(0), &out->trainer),
     TEXT, MODEL, DATASET | RETAINED)
CALL(trainer_evaluate, METRICS, nn_trainer_evaluate(HANDLE(0), STRING(1), &out->metrics),
     TRAINER, TEXT)
CALL(trainer_load, TRAINER,
     nn_trainer_load(STRING(0), HANDLE(1), HANDLE(2), STRING(3), &out->trainer),
     TEXT, DATASET | RETAINED, DATASET | RETAINED, TEXT)
CALL(trainer_save, NONE, nn_trainer_save(HANDLE(0), STRING(1)), TRAINER | MUTABLE, TEXT)
CALL(trainer_share_model, MODEL, nn_trainer_share_model(HANDLE(0), &out->model), TRAINER)
CALL(trainer_stop_reason, INTEGER, RETURN_VALUE(integer, nn_trainer_stop_reason(HANDLE(0))),
     TRAINER)
CALL(trainer_options, TEXT, RETURN_VALUE(text, nn_trainer_options(HANDLE(0))), TRAINER)
CALL(trainer_get_held_out, INTEGER, nn_trainer_get_held_out(HANDLE(0), LIST(1), &out->integer),
     TRAINER, SIZES | MUTABLE)
CALL(trainer_get_diagnostics, NONE, nn_trainer_get_diagnostics(HANDLE(0), HANDLE(1)),
     TRAINER, DIAGNOSTICS | MUTABLE)
CALL(trainer_get, REAL, nn_trainer_get(HANDLE(0), STRING(1), &out->real), TRAINER, TEXT)
CALL(trainer_set, NONE, nn_trainer_set(HANDLE(0), STRING(1), in[2].real),
     TRAINER | MUTABLE, TEXT, REAL)
CALL(evaluate, METRICS, ori_evaluate(HANDLE(0), HANDLE(1), STRING(2), &out->metrics),
     MODEL, DATASET, TEXT)
CALL(metrics_get, REAL, nn_metrics_get(HANDLE(0), STRING(1), &out->real), METRICS, TEXT)
CALL(metrics_get_at, REAL, nn_metrics_get_at(HANDLE(0), STRING(1), NUMBER(2), &out->real),
     METRICS, TEXT, INTEGER)
CALL(metrics_get_confusion, NONE, nn_metrics_get_confusion(HANDLE(0), LIST(1)),
     METRICS, DOUBLES | MUTABLE)

/* Data sets */
CALL(dataset_wrap, DATASET, nn_dataset_wrap(TYPED(0), nullptr, nullptr, &out->data),
     ANY_ROWS | RETAINED)
CALL(dataset_read, DATASET, nn_dataset_read(STRING(0), STRING(1), (nn_goal)NUMBER(2), &out->data),
     TEXT, TEXT, INTEGER)
CALL(dataset_select, DATASET, nn_dataset_select(HANDLE(0), LIST(1), &out->data), DATASET, SIZES)
CALL(dataset_set_labels, NONE, nn_dataset_set_labels(HANDLE(0), LIST(1)),
     DATASET | MUTABLE, LABELS)
CALL(dataset_set_label_numbers, NONE, nn_dataset_set_label_numbers(HANDLE(0), LIST(1)),
     DATASET | MUTABLE, DOUBLES)
CALL(dataset_set_label_names, NONE, nn_dataset_set_label_names(HANDLE(0), LIST(1)),
     DATASET | MUTABLE, STRINGS)
CALL(dataset_set_position_labels, NONE,
     nn_dataset_set_position_labels(HANDLE(0), in[1].pointer, in[1].rows, in[1].columns),
     DATASET | MUTABLE, LABELS)
CALL(dataset_set_targets, NONE, nn_dataset_set_targets(HANDLE(0), TYPED(1)),
     DATASET | MUTABLE, ANY_ROWS)
CALL(dataset_set_row_weights, NONE, nn_dataset_set_row_weights(HANDLE(0), LIST(1)),
     DATASET | MUTABLE, FLOATS)
CALL(dataset_set_class_weights, NONE, nn_dataset_set_class_weights(HANDLE(0), LIST(1)),
     DATASET | MUTABLE, FLOATS)
CALL(dataset_set_lengths, NONE, nn_dataset_set_lengths(HANDLE(0), LIST(1)),
     DATASET | MUTABLE, SIZES)
CALL(dataset_set_shape, NONE, nn_dataset_set_shape(HANDLE(0), LIST(1)), DATASET | MUTABLE, SIZES)
CALL(dataset_rows, INTEGER, RETURN_VALUE(integer, nn_dataset_rows(HANDLE(0))), DATASET)
CALL(dataset_rank, INTEGER, RETURN_VALUE(integer, nn_dataset_rank(HANDLE(0))), DATASET)
CALL(dataset_size, INTEGER, RETURN_VALUE(integer, nn_dataset_size(HANDLE(0), NUMBER(1))),
     DATASET, INTEGER)
CALL(dataset_positions, INTEGER, RETURN_VALUE(integer, nn_dataset_positions(HANDLE(0))), DATASET)
CALL(dataset_targets, INTEGER, RETURN_VALUE(integer, nn_dataset_targets(HANDLE(0))), DATASET)
CALL(dataset_classes, INTEGER, RETURN_VALUE(integer, nn_dataset_classes(HANDLE(0))), DATASET)
CALL(dataset_class_name, TEXT, RETURN_VALUE(text, nn_dataset_class_name(HANDLE(0), NUMBER(1))),
     DATASET, INTEGER)
CALL(dataset_get_inputs, NONE, nn_dataset_get_inputs(HANDLE(0), 0, in[1].rows, LIST(1)),
     DATASET, DOUBLES | MUTABLE)
CALL(dataset_get_targets, NONE, nn_dataset_get_targets(HANDLE(0), 0, in[1].rows, LIST(1)),
     DATASET, DOUBLES | MUTABLE)
CALL(dataset_get_labels, NONE, nn_dataset_get_labels(HANDLE(0), 0, in[1].rows, LIST(1)),
     DATASET, LABELS | MUTABLE)

/* Tables and encoders */
CALL(reader_create, READER, nn_reader_create(STRING(0), &out->reader), TEXT)
CALL(reader_set, NONE, nn_reader_set(HANDLE(0), STRING(1), STRING(2)),
     READER | MUTABLE, TEXT, TEXT)
CALL(reader_read, TABLE, nn_reader_read(HANDLE(0), 0, &out->table), READER | MUTABLE)
CALL(table_create, TABLE, nn_table_create(NUMBER(0), &out->table), INTEGER)
CALL(table_set, NONE, nn_table_set(HANDLE(0), STRING(1), STRING(2)), TABLE | MUTABLE, TEXT, TEXT)
CALL(table_add_numbers, NONE, nn_table_add_numbers(HANDLE(0), STRING(1), LIST(2), 1),
     TABLE | MUTABLE, TEXT, DOUBLES)
CALL(table_add_integers, NONE,
     IF_SAME_LENGTH(2, 3, nn_table_add_integers(HANDLE(0), STRING(1), DATA(2), LIST(3))),
     TABLE | MUTABLE, TEXT, INT64S, BYTES)
CALL(table_add_unsigned_integers, NONE,
     IF_SAME_LENGTH(2, 3, nn_table_add_unsigned_integers(HANDLE(0), STRING(1), DATA(2), LIST(3))),
     TABLE | MUTABLE, TEXT, UINT64S, BYTES)
CALL(table_add_booleans, NONE,
     IF_SAME_LENGTH(2, 3, nn_table_add_booleans(HANDLE(0), STRING(1), DATA(2), LIST(3))),
     TABLE | MUTABLE, TEXT, BYTES, BYTES)
CALL(table_add_timestamps, NONE,
     IF_SAME_LENGTH(2, 4, nn_table_add_timestamps(HANDLE(0), STRING(1), DATA(2),
                                                  (nn_time_unit)NUMBER(3), LIST(4))),
     TABLE | MUTABLE, TEXT, INT64S, INTEGER, BYTES)
CALL(table_add_durations, NONE,
     IF_SAME_LENGTH(2, 4, nn_table_add_durations(HANDLE(0), STRING(1), DATA(2),
                                                 (nn_time_unit)NUMBER(3), LIST(4))),
     TABLE | MUTABLE, TEXT, INT64S, INTEGER, BYTES)
CALL(table_add_categories, NONE, nn_table_add_categories(HANDLE(0), STRING(1), LIST(2), LIST(3)),
     TABLE | MUTABLE, TEXT, LABELS, STRINGS)
CALL(table_add_strings, NONE, add_strings(in), TABLE | MUTABLE, TEXT, BYTES, INT64S, BYTES)
CALL(table_rows, INTEGER, RETURN_VALUE(integer, nn_table_rows(HANDLE(0))), TABLE)
CALL(encoder_create, ENCODER, nn_encoder_create(&out->encoder), NONE)
CALL(encoder_from_model, ENCODER, nn_encoder_from_model(HANDLE(0), &out->encoder), MODEL)
CALL(encoder_set, NONE, nn_encoder_set(HANDLE(0), STRING(1), STRING(2)),
     ENCODER | MUTABLE, TEXT, TEXT)
CALL(encoder_set_role, NONE, nn_encoder_set_role(HANDLE(0), STRING(1), STRING(2)),
     ENCODER | MUTABLE, TEXT, TEXT)
CALL(encoder_learn, NONE, nn_encoder_learn(HANDLE(0), HANDLE(1)), ENCODER | MUTABLE, TABLE)
CALL(encoder_encode, DATASET,
     nn_encoder_encode(HANDLE(0), HANDLE(1), ENCODE_MODE(2), &out->data),
     ENCODER, TABLE, INTEGER)
CALL(encoder_update, ENCODER, nn_encoder_update(HANDLE(0), HANDLE(1), &out->encoder),
     ENCODER, TABLE)
CALL(encoder_get_kept_rows, INTEGER,
     nn_encoder_get_kept_rows(HANDLE(0), HANDLE(1), LIST(2), &out->integer),
     ENCODER, TABLE, SIZES | MUTABLE)
CALL(encoder_get_diagnostics, NONE, nn_encoder_get_diagnostics(HANDLE(0), HANDLE(1)),
     ENCODER, DIAGNOSTICS | MUTABLE)
CALL(encoder_get_table_diagnostics, NONE,
     nn_encoder_get_table_diagnostics(HANDLE(0), HANDLE(1), ENCODE_MODE(2), HANDLE(3)),
     ENCODER, TABLE, INTEGER, DIAGNOSTICS | MUTABLE)
CALL(encoder_encoding, TEXT, RETURN_VALUE(text, nn_encoder_encoding(HANDLE(0))), ENCODER)
CALL(encoder_targets, INTEGER, RETURN_VALUE(integer, nn_encoder_targets(HANDLE(0))), ENCODER)
CALL(encoder_target_name, TEXT, RETURN_VALUE(text, nn_encoder_target_name(HANDLE(0), NUMBER(1))),
     ENCODER, INTEGER)
CALL(encoder_columns, INTEGER, RETURN_VALUE(integer, nn_encoder_columns(HANDLE(0))), ENCODER)
CALL(encoder_column_name, TEXT, RETURN_VALUE(text, nn_encoder_column_name(HANDLE(0), NUMBER(1))),
     ENCODER, INTEGER)
CALL(encoder_column_role, TEXT, RETURN_VALUE(text, nn_encoder_column_role(HANDLE(0), NUMBER(1))),
     ENCODER, INTEGER)
CALL(encoder_column_summary, TEXT,
     RETURN_VALUE(text, nn_encoder_column_summary(HANDLE(0), NUMBER(1))), ENCODER, INTEGER)

/* Vocabularies */
CALL(vocabulary_learn, VOCABULARY,
     nn_vocabulary_learn(LIST(0), (nn_unit)NUMBER(1), NUMBER(2), NUMBER(3), &out->vocabulary),
     STRINGS, INTEGER, INTEGER, INTEGER)
CALL(vocabulary_from_model, VOCABULARY, nn_vocabulary_from_model(HANDLE(0), &out->vocabulary),
     MODEL)
CALL(vocabulary_size, INTEGER, RETURN_VALUE(integer, nn_vocabulary_size(HANDLE(0))), VOCABULARY)
CALL(vocabulary_steps, INTEGER, RETURN_VALUE(integer, nn_vocabulary_steps(HANDLE(0))), VOCABULARY)
CALL(vocabulary_token, TEXT, RETURN_VALUE(text, nn_vocabulary_token(HANDLE(0), NUMBER(1))),
     VOCABULARY, INTEGER)
CALL(vocabulary_encode, DATASET,
     nn_vocabulary_encode(HANDLE(0), LIST(1), NUMBER(2) ? NN_LABELS_NEXT_TOKENS : NN_LABELS_NONE,
                          &out->data),
     VOCABULARY, STRINGS, INTEGER)

/* Diagnostics */
CALL(diagnostics_create, DIAGNOSTICS, nn_diagnostics_create(&out->diagnostics), NONE)
CALL(diagnostics_count, INTEGER, RETURN_VALUE(integer, nn_diagnostics_count(HANDLE(0))),
     DIAGNOSTICS)
CALL(diagnostics_code, TEXT, RETURN_VALUE(text, nn_diagnostics_code(HANDLE(0), NUMBER(1))),
     DIAGNOSTICS, INTEGER)
CALL(diagnostics_column, TEXT, RETURN_VALUE(text, nn_diagnostics_column(HANDLE(0), NUMBER(1))),
     DIAGNOSTICS, INTEGER)
CALL(diagnostics_row_count, INTEGER,
     RETURN_VALUE(integer, nn_diagnostics_row_count(HANDLE(0), NUMBER(1))), DIAGNOSTICS, INTEGER)
CALL(diagnostics_message, TEXT, RETURN_VALUE(text, nn_diagnostics_message(HANDLE(0), NUMBER(1))),
     DIAGNOSTICS, INTEGER)
