/*
 * Draws off screen with the frame timer, and with a tracepoint around each pass.
 *
 *     gpuring record -o gles.pftrace -- trace-gles [FRAMES]
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>

#include <GLES2/gl2ext.h>
#include <errno.h>
#include <gpuring-trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SIZE_PIXELS 256
#define FRAME_NS 16'666'667

#define GPURING_TRACE_VARIABLE "GLES_TRACEPOINTS"
GPURING_TRACE_BEGIN(pass, GPURING_TRACE_TOP_OF_PIPE, nullptr, (STRING, label), (UINT, draws));
GPURING_TRACE_END(pass, GPURING_TRACE_END_OF_PIPE, nullptr);

#define GL_EXT(type, name) ((type)eglGetProcAddress(#name))

struct queries {
	GLsizei count;
	GLuint names[];
};

static void *create_timestamps([[maybe_unused]] void *user, uint32_t count)
{
	struct queries *queries = malloc(sizeof(*queries) + count * sizeof(GLuint));

	if (queries) {
		queries->count = (GLsizei)count;
		glGenQueries(queries->count, queries->names);
	}
	return queries;
}

static void destroy_timestamps([[maybe_unused]] void *user, void *timestamps)
{
	struct queries *queries = timestamps;

	glDeleteQueries(queries->count, queries->names);
	free(queries);
}

/* GL has no command buffers, and stamps only the end of the pipe. */
static void record_timestamp(void *user, void *commands, void *timestamps, uint32_t index,
			     bool end_of_pipe)
{
	PFNGLQUERYCOUNTEREXTPROC stamp = GL_EXT(PFNGLQUERYCOUNTEREXTPROC, glQueryCounterEXT);
	struct queries *queries = timestamps;

	(void)user, (void)commands, (void)end_of_pipe;
	stamp(queries->names[index], GL_TIMESTAMP_EXT);
}

static int read_timestamps(void *user, void *timestamps, uint32_t count, void *flush_data,
			   uint64_t *ticks)
{
	PFNGLGETQUERYOBJECTUI64VEXTPROC get_result =
		GL_EXT(PFNGLGETQUERYOBJECTUI64VEXTPROC, glGetQueryObjectui64vEXT);
	struct queries *queries = timestamps;
	GLuint available = 0;

	(void)user, (void)flush_data;
	glGetQueryObjectuiv(queries->names[count - 1], GL_QUERY_RESULT_AVAILABLE, &available);
	for (uint32_t i = 0; available && i < count; i++)
		get_result(queries->names[i], GL_QUERY_RESULT, &ticks[i]);
	return available ? 0 : -EAGAIN;
}

// NOLINTNEXTLINE(readability-non-const-parameter): left alone, the library times the call
static int calibrate(void *user, uint64_t *ticks, uint64_t *boottime_ns)
{
	(void)user, (void)boottime_ns;
	glGetInteger64v(GL_TIMESTAMP_EXT, (GLint64 *)ticks);
	return 0;
}

static bool make_context(void)
{
	static const EGLint wanted[] = { EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
					 EGL_OPENGL_ES3_BIT, EGL_NONE };
	static const EGLint size[] = { EGL_WIDTH, SIZE_PIXELS, EGL_HEIGHT, SIZE_PIXELS, EGL_NONE };
	static const EGLint version[] = { EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE };
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
	EGLConfig config;
	EGLint count;

	if (!eglInitialize(display, nullptr, nullptr) ||
	    !eglChooseConfig(display, wanted, &config, 1, &count) || !count)
		return false;

	EGLSurface surface = eglCreatePbufferSurface(display, config, size);
	return eglMakeCurrent(display, surface, surface,
			      eglCreateContext(display, config, EGL_NO_CONTEXT, version));
}

static void add_shader(GLuint program, GLenum stage, const char *source)
{
	GLuint shader = glCreateShader(stage);

	glShaderSource(shader, 1, &source, nullptr);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

static void use_program(void)
{
	GLuint program = glCreateProgram();

	add_shader(program, GL_VERTEX_SHADER,
		   "#version 300 es\n"
		   "void main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1,"
		   " gl_VertexID % 2 * 4 - 1, 0, 1); }");
	add_shader(program, GL_FRAGMENT_SHADER,
		   "#version 300 es\n"
		   "out mediump vec4 colour; void main() { colour = sin(gl_FragCoord); }");
	glLinkProgram(program);
	glUseProgram(program);
	glEnable(GL_BLEND);
	glBlendFunc(GL_ONE, GL_ONE);
}

static void draw_pass(struct gpuring_trace_batch *batch, const char *label, unsigned draws)
{
	if (batch)
		trace_begin_pass(batch, nullptr, label, draws);
	for (unsigned i = 0; i < draws; i++)
		glDrawArrays(GL_TRIANGLES, 0, 3);
	if (batch)
		trace_end_pass(batch, nullptr);
}

/* Off screen there is no display to flush for or to wait for. */
static void present(void *)
{
	glFlush();
	eglSwapBuffers(eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW));
	nanosleep(&(struct timespec){ .tv_nsec = FRAME_NS }, nullptr);
}

static bool has_timestamps(void)
{
	GLint bits = 0;

	if (strstr((const char *)glGetString(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query"))
		glGetQueryiv(GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT, &bits);
	return bits > 0;
}

int main(int argc, char **argv)
{
	static const struct gpuring_trace_queue_options options = {
		.size_bytes = sizeof(options),
		.name = "gles",
		.create_timestamps = create_timestamps,
		.destroy_timestamps = destroy_timestamps,
		.record_timestamp = record_timestamp,
		.read_timestamps = read_timestamps,
		.calibrate = calibrate,
		.tick_ns = 1,
	};
	unsigned long frame_count = argc > 1 ? strtoul(argv[1], nullptr, 10) : 120;
	struct gpuring_trace_queue *queue;
	struct gpuring_trace_batch *batch = nullptr;
	struct gpuring_frames *frames;

	if (!make_context()) {
		fprintf(stderr, "trace-gles: no off-screen GLES 3 context (EGL error %#x)\n",
			eglGetError());
		return 1;
	}
	if (gpuring_frames_open(eglGetProcAddress, false, &frames) < 0 ||
	    gpuring_trace_queue_open(&options, &queue) < 0 ||
	    (has_timestamps() && gpuring_trace_batch_open(queue, &batch) < 0))
		return 1;
	use_program();
	for (uint32_t frame = 0; frame < frame_count; frame++) {
		glClear(GL_COLOR_BUFFER_BIT);
		draw_pass(batch, "scene", 4);
		draw_pass(batch, "overlay", 1);
		if (batch)
			gpuring_trace_queue_submit(queue, batch, frame, nullptr);
		gpuring_frames_swap(frames, present, nullptr);
		gpuring_trace_queue_process(queue);
	}
	glFinish();
	gpuring_trace_batch_close(batch);
	gpuring_trace_queue_close(queue);
	gpuring_frames_close(frames, true);
	printf("%lu frames on %s\n", frame_count, glGetString(GL_RENDERER));
	return glGetError() != GL_NO_ERROR;
}
