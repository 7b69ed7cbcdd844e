/* Owning pointers for C++11 and later. All else is the C API, by way of get().
 *
 *     auto model = origann::make<nn_model>(nn_model_load, "digits.safetensors");
 *     origann::check(nn_predict(model.get(), pixels, 1, 400, 400, chances, 10));
 *
 * Without exceptions, there are the pointers alone. */
#ifndef ORIGANN_NN_HPP
#define ORIGANN_NN_HPP

#include <memory>
#include <stdexcept>
#include <utility>

#include <origann/nn.h>

/* A program links origann-read only if it uses these handles. */
#if __has_include(<origann/read.h>)
#define NN_HAVE_READERS
#include <origann/read.h>
#include <origann/table.h>
#include <origann/vocabulary.h>
#endif

namespace origann {

template <typename Handle> struct destroy;

/* owner<nn_model>, owner<nn_context> and so on. Owners may end in any order. */
template <typename Handle> using owner = std::unique_ptr<Handle, destroy<Handle>>;

#define NN_OWNED(type)                                                                             \
    template <> struct destroy<type> {                                                             \
        void operator()(type *handle) const noexcept {                                             \
            type##_destroy(handle);                                                                \
        }                                                                                          \
    }

NN_OWNED(nn_context);
NN_OWNED(nn_dataset);
NN_OWNED(nn_loss);
NN_OWNED(nn_metrics);
NN_OWNED(nn_model);
NN_OWNED(nn_optimizer);
NN_OWNED(nn_trainer);
NN_OWNED(nn_diagnostics);
#ifdef NN_HAVE_READERS
NN_OWNED(nn_array);
NN_OWNED(nn_encoder);
NN_OWNED(nn_reader);
NN_OWNED(nn_table);
NN_OWNED(nn_vocabulary);
#endif

#undef NN_OWNED
#undef NN_HAVE_READERS

#ifdef __cpp_exceptions

/* A failed call, with the message of nn_last_error(). Throw nothing out of a callback: catch it
 * there, and return a failure to the library. */
class error : public std::runtime_error {
  public:
    explicit error(nn_status status) : std::runtime_error(nn_last_error()), status_(status) {}

    nn_status status() const noexcept {
        return status_;
    }

  private:
    nn_status status_;
};

inline void check(nn_status status) {
    if (status != NN_OK) {
        throw error(status);
    }
}

/* Calls a function whose last argument gets a new handle, and owns it. Write nullptr for NULL. */
template <typename Handle, typename Create, typename... Arguments>
owner<Handle> make(Create create, Arguments &&...arguments) {
    Handle *handle = nullptr;
    check(create(std::forward<Arguments>(arguments)..., &handle));
    return owner<Handle>(handle);
}

#endif

} // namespace origann

#endif
