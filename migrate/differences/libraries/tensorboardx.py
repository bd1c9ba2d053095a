from ..entry import Behaviour, Library

LIBRARY = Library(
    "tensorboardX",
    "tensorboardX",
    "1.2",
    (
        Behaviour(
            name="add_image took arrays as H x W x C, and tensors of any rank",
            rule="tensorboardx",
            changed_in="1.4",
            link="https://github.com/lanpa/tensorboardX/blob/master/HISTORY.rst",
            example="""
                import io, numpy as np, torch
                from PIL import Image
                from tensorboardX import SummaryWriter
                writer, summaries = SummaryWriter(log_dir='logs'), []
                writer.file_writer.add_summary = lambda summary, *when: summaries.append(summary)
                values = np.arange(18, dtype='float32') / 32
                tensors = [torch.from_numpy(values.reshape(shape)) for shape in [(3, 2, 3), (3, 6), (3, 1, 2, 3)]]
                for image in [values.reshape(3, 2, 3)] + tensors:
                    writer.add_image('a', image, 1)
                writer.close()
                files = [io.BytesIO(summary.value[0].image.encoded_image_string) for summary in summaries]
                r = [np.array(Image.open(file)).tolist() for file in files]
            """,
        ),
    ),
    compared=("tensorboardX",),
    without_effect={"log_dir is still taken, by name or as the first argument": ("tensorboardX.SummaryWriter(...)",)},
)
